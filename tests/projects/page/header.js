// Reads what is visible without a click.
probe(() => ({text: document.body.innerText, drawings: all('svg').length}));
