// The fragment of the address holds the whole view, in the parameters that the API takes. So every control is a link,
// and the browser's history and bookmarks work. Text from tables is only ever put into text nodes.

const $ = (selector) => document.querySelector(selector);
const TOP = 10, MOST = 1000;

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => `${Math.min(Math.round(100 * share), share < 1 ? 99 : 100)}%`;
const columnName = (column) => column.name || `column ${column.position}`;
const encode = (params) => new URLSearchParams(Object.entries(params).filter(([, value]) => value !== undefined));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const link = (view, properties, ...children) => element("a", { href: `#${encode(view)}`, ...properties }, ...children);

async function ask(route, params, options) {
  const response = await fetch(`api/${route}?${encode(params)}`, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// latest wraps a task so that a new run abandons the one before, and a failure is shown.
function latest(task) {
  let running;
  return async (...args) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await task(signal, ...args);
    } catch (error) {
      if (signal.aborted) return;
      $("#error").textContent = error instanceof TypeError ? "The server did not answer. Is it still running?" : error.message;
      $("#error").hidden = false;
      $("#error").scrollIntoView({ block: "nearest" });
      document.body.ariaBusy = false;
    }
  };
}

let maxUploadBytes = Infinity;

const listTables = latest(async (signal) => {
  const answer = await ask("tables", { containing: $("#filter").value.trim() }, { signal });
  maxUploadBytes = answer.maxUploadBytes;
  $("#tables").replaceChildren(...answer.tables.map((table) => element("li", {},
    link({ table: table.name }, {}, table.name, element("small", {}, `${counted(table.rows, "row")}, ${counted(table.columns, "column")}`)))));
  $("#tables-note").textContent = answer.more ? "There are more: type to narrow the list." : answer.tables.length ? "" : "No table has that in its name.";
});

const upload = latest(async (signal, file) => {
  if (!file) return;
  if (file.size > maxUploadBytes) throw new Error(`${file.name} is over the limit of ${counted(maxUploadBytes, "byte")}, which --max_upload_bytes sets`);
  document.body.ariaBusy = true;
  location.hash = encode(await ask("uploads", { name: file.name }, { method: "POST", body: file, signal }));
});

// The trail has the last view of each table on the way here.
const trail = [];

function showTrail(name, view) {
  const here = trail.findIndex((step) => step.view.table === view.table && step.view.upload === view.upload);
  if (here >= 0) trail.length = here;
  $("#trail").replaceChildren(...trail.slice(-5).map((step) => link(step.view, {}, step.name)));
  trail.push({ name, view });
}

function showTable(table, source, chosen) {
  $("#table-name").textContent = table.name;
  $("#table-facts").textContent = `${counted(table.rows, "row")}. ${table.problem ? `Left out: ${table.problem}. ` : ""}`
    + (table.columns.length ? "Pick the column to join on." : "");
  $("#columns").replaceChildren(...table.columns.map((column) =>
    link({ ...source, column: column.position }, { className: "button", title: column.name, ariaCurrent: column === chosen }, columnName(column),
      element("small", {}, counted(column.distinct, column.numeric ? "number" : "value")))));
  $("#table").hidden = false;
}

function showMatches(matches, column, view) {
  $("#matches-title").textContent = `${matches.length ? "Columns that share values" : "No other table shares a value"} with ${columnName(column)}`;
  $("#matches .scroll").hidden = !matches.length;
  $("#matches tbody").replaceChildren(...matches.map((match) => {
    const position = String(match.column.position), shared = match.shared.join(", ");
    const badge = element("span", { className: "badge", title: "It only numbers the rows, so the match is probably chance" }, "row counter");
    return element("tr", { ariaCurrent: match.table === view.with && position === view.with_column },
      element("td", {}, link({ table: match.table, column: position }, { title: "Go on from this table" }, match.table)),
      element("td", {}, columnName(match.column), " ", match.column.counter ? badge : ""),
      element("td", { className: "number" }, match.overlap.toLocaleString("en")),
      element("td", {}, element("progress", { value: match.containment }), percent(match.containment)),
      element("td", { className: "number" }, percent(match.column.uniqueness)),
      element("td", { className: "number" }, match.rows.toLocaleString("en")),
      element("td", { className: "quiet", title: shared }, shared),
      element("td", {}, link({ ...view, with: match.table, with_column: position }, { className: "preview" }, "Preview join")));
  }));
  $("#more").hidden = matches.length < view.top || view.top >= MOST;
  $("#more").href = `#${encode({ ...view, top: Math.min(3 * view.top, MOST) })}`;
  $("#matches").hidden = false;
}

function showJoin(join, view) {
  const keys = [view.column - 1, join.left.length + (view.with_column - 1)];
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell, i) =>
    element(tag, { title: cell, className: `${keys.includes(i) ? "key" : ""} ${i === join.left.length ? "theirs" : ""}` }, cell)));
  $("#join-title").textContent = `Joined with ${view.with}`;
  $("#join-facts").textContent = `${counted(join.rows, "row")}, from ${join.matched.toLocaleString("en")} of your ${counted(join.leftRows, "row")}.`
    + (join.preview.length < join.rows ? ` These are the first ${join.preview.length}.` : "") + (join.refusal ? ` Note: ${join.refusal}.` : "");
  $("#join thead").replaceChildren(row("th", [...join.left, ...join.right]));
  $("#join tbody").replaceChildren(...join.preview.map((cells) => row("td", cells)));
  $("#download").hidden = Boolean(join.refusal);
  $("#download").href = `api/join.csv?${encode(view)}`;
  $("#onward").href = `#${encode({ table: view.with })}`;
  $("#join").hidden = false;
  // In a wide table, start where the two sides meet.
  $("#join .scroll").scrollTo($("#join .theirs").offsetLeft - $("#join .scroll").clientWidth / 2, 0);
  $("#join").scrollIntoView({ block: "nearest" });
}

// shown has the request behind each section, so that only those that change are fetched again.
const shown = {};

async function fetchFor(section, params, signal) {
  const request = String(encode(params));
  if (shown[section]?.request !== request) {
    shown[section] = undefined;
    $(`#${section}`).hidden = true;
    shown[section] = { request, answer: await ask(section, params, { signal }) };
  }
  return shown[section].answer;
}

const render = latest(async (signal) => {
  const view = { top: TOP, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  const source = { table: view.table, upload: view.upload };
  const chosen = Boolean(view.table || view.upload);
  $("#error").hidden = $("#join").hidden = true;
  $("#welcome").hidden = chosen;
  if (!chosen) {
    $("#table").hidden = $("#matches").hidden = true;
    trail.length = 0;
    $("#trail").replaceChildren();
    return;
  }
  document.body.ariaBusy = true;
  if (shown.table?.request !== String(encode(source))) $("#matches").hidden = true;
  const table = await fetchFor("table", source, signal);
  const column = table.columns[view.column - 1] ?? table.columns.find((column) => column.likelyKey) ?? table.columns.find((column) => !column.numeric);
  view.column = column?.position;
  showTrail(table.name, view);
  showTable(table, source, column);
  if (column) showMatches(await fetchFor("matches", { ...source, column: view.column, top: view.top }, signal), column, view);
  if (column && view.with) showJoin(await fetchFor("join", view, signal), view);
  document.body.ariaBusy = false;
});

addEventListener("hashchange", () => render());
$("#filter").addEventListener("input", () => listTables());
$("#file").addEventListener("change", ({ target }) => {
  upload(target.files[0]);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") upload(event.dataTransfer.files[0]);
  });
}
listTables();
render();
