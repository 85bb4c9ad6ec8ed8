// Looks at each finding, scrolls the list and filters it.
probe(() => {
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
  return seen;
});
