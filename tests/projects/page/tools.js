// The tests append this and one more script to a report. That script uses the page as a reader would.
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);

function enter(id, value) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event('input', {bubbles: true}));
  return texts('#shown')[0];
}

// Prints what `look` returns, once the page is shown.
function probe(look) {
  addEventListener('pageshow', () => {
    const seen = look();
    seen.fetching_elements = all('[src], [href]:not([href^="data:"])').length;
    seen.requests = performance.getEntriesByType('resource').length;
    document.documentElement.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}SEEN`;
  }, {once: true});
}
