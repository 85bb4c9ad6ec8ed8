// Filters, follows links and presses keys in a report of a race and an overrun.
probe(() => {
  const state = () => `${texts('#shown')[0]} ${location.hash}`;
  const search = (words) => enter('search', words) && state();
  const press = (selector, key) => all(selector)[0].dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
  const open = (hash) => {
    history.replaceState(null, '', hash);
    window.onhashchange();
  };
  const lanes = all('#lanes')[0];
  const seen = {
    rows: texts('.row'), facts: texts('#detail dl')[0], steps: texts('#lanes g .note.end'),
    list_height: all('#list')[0].clientHeight,
    drawing_scale: Math.round(100 * lanes.getBoundingClientRect().width / lanes.getAttribute('width')) / 100,
    overflows_window: document.documentElement.scrollWidth > innerWidth};
  press('body', 'PageDown');
  seen.page_down_scrolls = document.activeElement.id;
  press('#detail .place', 'ArrowDown');
  seen.down_in_finding = state();
  press('#list', 'ArrowDown');
  seen.down_in_list = state();
  seen.race = search('race');
  seen.overrun = search('out-of-bounds');
  seen.error = search('error');
  // A browser puts values back with no input event.
  all('#search')[0].value = 'out-of-bounds';
  window.onpageshow();
  seen.restored = state();
  all('#clear')[0].click();
  seen.cleared = state();
  open('#7');
  seen.unknown = texts('#detail')[0];
  return seen;
});
