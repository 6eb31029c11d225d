"use strict";
// The page is complete without this script, up to the first rows of each table.

const PRINTED_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });
const count = (number) => number.toLocaleString("en");

class Table {
  constructor(element) {
    this.body = element.querySelector("tbody");
    this.headers = [...element.querySelectorAll("thead th")];
    this.status = element.querySelector("[role=status]");
    this.steps = [...element.querySelectorAll("[data-step]")];
    this.search = element.querySelector("input");
    this.pageSize = Number(element.dataset.pageSize);
    this.rows = [...this.body.rows, ...(element.querySelector("template")?.content.children ?? [])];
    this.sorted = this.found = this.rows;
    this.first = 0;

    if ("sorts" in element.dataset && this.rows.length > 1) {
      this.headers.forEach((header, column) => this.makeSortable(header, column));
    }
    for (const button of this.steps) {
      button.hidden = false;
      button.addEventListener("click", () => this.turn(button));
    }
    if (this.search) {
      this.search.hidden = false;
      this.search.addEventListener("input", () => this.filter());
    }
    if (this.status) this.show();
  }

  makeSortable(header, column) {
    const button = Object.assign(document.createElement("button"), { type: "button", title: "Sort" });
    button.append(...header.childNodes);
    button.addEventListener("click", () => this.sort(header, column));
    header.append(button);
  }

  // Names start from A, and figures from the largest. Cells with no figure stay last.
  sort(header, column) {
    const descending = (header.getAttribute("aria-sort") ?? (column ? "ascending" : "descending")) === "ascending";
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const sign = descending ? -1 : 1;
    const keyed = this.rows.map((row) => {
      const cell = row.cells[column];
      return { row, value: Number(cell.dataset.v), text: cell.textContent };
    });
    keyed.sort(
      (a, b) =>
        Number.isNaN(a.value) - Number.isNaN(b.value) ||
        sign * (Number.isNaN(a.value) ? collator.compare(a.text, b.text) : a.value - b.value),
    );
    this.sorted = keyed.map(({ row }) => row);
    this.filter();
  }

  filter() {
    const words = this.search?.value.toLowerCase().match(/\S+/g) ?? [];
    this.found = this.sorted.filter((row) =>
      words.every((word) => (row.words ??= row.cells[0].textContent.toLowerCase()).includes(word)),
    );
    this.first = 0;
    this.show();
  }

  firstAfter(button) {
    const first = this.first + this.pageSize * Number(button.dataset.step);
    return first >= 0 && first < this.found.length ? first : this.first;
  }

  turn(button) {
    this.first = this.firstAfter(button);
    this.show();
  }

  show(first = this.first, size = this.pageSize) {
    const shown = this.found.slice(first, first + size);
    this.body.replaceChildren(...shown);
    if (!this.status) return;
    const among = this.found.length < this.rows.length ? ` found among ${count(this.rows.length)}` : "";
    this.status.textContent = shown.length
      ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(this.found.length)}${among}`
      : `None${among}`;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    for (const button of this.steps) button.setAttribute("aria-disabled", this.firstAfter(button) === this.first);
  }
}

// Shows the row of a time line's numbers that lies under the pointer.
function followPointer(drawing, table) {
  const rule = Object.assign(document.createElement("p"), { className: "rule", hidden: true });
  const readout = rule.appendChild(document.createElement("span"));
  drawing.append(rule);
  const end = Number(table.rows.at(-1).cells[0].dataset.v);
  const follow = (event) => {
    const plots = [...drawing.querySelectorAll(".plot")].map((plot) => plot.getBoundingClientRect());
    const plot = plots.find(({ width }) => width > 0);
    const along = (event.clientX - plot.left) / plot.width;
    rule.hidden = along < 0 || along > 1;
    if (rule.hidden) return;
    const row = table.rows.find(({ cells }) => Number(cells[0].dataset.v) >= along * end);
    readout.textContent = [...row.cells]
      .map((cell, column) => (column ? `${table.headers[column].textContent}: ` : "") + cell.textContent)
      .join("\n");
    const frame = drawing.getBoundingClientRect();
    rule.classList.toggle("flipped", along > 0.5);
    Object.assign(rule.style, {
      left: `${event.clientX - frame.left}px`,
      top: `${plot.top - frame.top}px`,
      height: `${plot.height}px`,
    });
  };
  drawing.addEventListener("pointermove", follow);
  drawing.addEventListener("pointerdown", follow);
  drawing.addEventListener("mouseleave", () => (rule.hidden = true));
}

for (const element of document.querySelectorAll(".table")) {
  const table = new Table(element);
  const chart = element.closest("[data-follows]");
  if (chart) followPointer(chart.querySelector(".drawing"), table);
  addEventListener("beforeprint", () => table.show(0, PRINTED_ROWS));
  addEventListener("afterprint", () => table.show());
}
