// Appended to a report by the tests. Uses the page as a reader would, and prints what it saw.
addEventListener('load', () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const enter = (id, value) => {
    document.getElementById(id).value = value;
    document.getElementById(id).dispatchEvent(new Event('input', {bubbles: true}));
    return texts('#shown')[0];
  };
  const view = () => ({
    kind: texts('#detail .tag')[0], lanes: texts('#lanes .title'), map: texts('#map text'),
    edges: all('#edges .edge:not(.missing)').length, missing: all('#edges .missing').length,
    source: texts('#detail pre .fault')});
  const seen = {shown: texts('#shown')[0], rows: all('.row').length, views: []};
  for (let i = 0; i < Math.min(seen.rows, 8); ++i) {
    all('.row')[i].click();
    seen.views.push(view());
  }
  const list = document.getElementById('list');
  list.scrollTop = list.scrollHeight;
  list.dispatchEvent(new Event('scroll'));
  seen.last_row = texts('.row').at(-1);
  seen.searched = enter('search', 'test.asc:4999');
  enter('search', '');
  seen.of_one_kind = enter('kind', 'out-of-bounds');
  seen.header = texts('header')[0];
  seen.elements = all('*').length;
  seen.fetching_elements = all('[src], [href]:not([href^="data:"])').length;
  seen.requests = performance.getEntriesByType('resource').length;
  document.documentElement.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}SEEN`;
});
