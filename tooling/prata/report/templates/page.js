"use strict";
const byId = (id) => document.getElementById(id);

function warnIfOld() {
  const written = byId("written");
  byId("old").hidden = Date.now() - Date.parse(written.dateTime) <= 1000 * written.dataset.maxAge;
}

function enhanceList(filters) {
  const search = byId("search");
  const unfold = byId("unfold");
  const tally = byId("shown");
  const all = tally.textContent;
  let open = false;
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const tables = [...document.querySelectorAll(".table")];
  const words = new Map(tables.map((table) => [table, plain(table.dataset.words)]));
  const shown = () => tables.filter((table) => getComputedStyle(table).display !== "none");

  function refresh() {
    const wanted = plain(search.value).split(/\s+/);
    for (const table of tables) table.hidden = !wanted.every((word) => words.get(table).includes(word));
    const count = shown().length;
    tally.textContent = count === tables.length ? all : tally.dataset.some.replace("#", count);
    byId("nothing").hidden = count > 0;
  }

  function reveal(hash) {
    const table = byId(hash.slice(1))?.closest(".table");
    if (!table) return;
    if (!shown().includes(table)) {
      filters.reset();
      refresh();
    }
    table.open = true;
    table.scrollIntoView();
    table.querySelector("summary").focus({ preventScroll: true });
  }

  search.hidden = unfold.hidden = false;
  filters.addEventListener("input", refresh);
  filters.addEventListener("submit", (event) => event.preventDefault());
  unfold.addEventListener("click", () => {
    open = !open;
    for (const table of open ? shown() : tables) table.open = open;
    [unfold.textContent, unfold.dataset.other] = [unfold.dataset.other, unfold.textContent];
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  // A second click on one link changes no address.
  document.addEventListener("click", ({ target }) => target.hash === location.hash && reveal(target.hash));
  addEventListener("hashchange", () => reveal(location.hash));
  reveal(location.hash);
}

warnIfOld();
if (byId("filters")) enhanceList(byId("filters"));
