// What the views share. The spec's text reaches the page only as text nodes and attributes' values.

/**
 * @param {string} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const NUMBER = new Intl.NumberFormat("en");

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${NUMBER.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * A text after its symbol in the key.
 * @param {"run" | "collision" | "moved" | "skipped" | "clock"} kind
 * @param {string} text
 */
const mark = (kind, text) => element("span", `mark ${kind}`, element("span", "", text));

/**
 * A button that says what is unusual about a day, and opens its details.
 * @param {Day} day
 * @param {(Node | string)[]} title
 */
function dayButton(day, ...title) {
  const moved = day.notes.filter(({ kind }) => kind === "moved").length;
  const skipped = day.notes.length - moved;
  const marks = [
    ...day.holidays.map((name) => mark("skipped", name)),
    // On another zone's clock, a holiday's runs can fall on the day beside it.
    ...(skipped && !day.holidays.length ? [mark("skipped", `${skipped} skipped`)] : []),
    ...(day.clockChanges.length ? [mark("clock", "Clock change")] : []),
    ...(moved ? [mark("moved", `${moved} moved`)] : []),
    ...(day.collisionCount ? [mark("collision", counted(day.collisionCount, "collision"))] : []),
  ];
  const button = element("button", "day", element("span", "date", ...title), element("span", "marks", ...marks));
  button.classList.toggle("holiday", day.holidays.length > 0);
  button.dataset.date = isoDate(day.date);
  button.title = [LONG_DATE.format(toDate(day.date)), ...day.holidays, ...day.clockChanges].join("\n");
  if (day.isToday) button.setAttribute("aria-current", "date");
  button.addEventListener("click", () => showDay(day));
  return button;
}

/**
 * Makes a grid of buttons one stop for Tab, within which the arrows, Home and End move.
 * @param {HTMLElement[]} buttons
 * @param {number} columns
 */
function moveByArrows(buttons, columns) {
  let current = 0;
  buttons.forEach((button, index) => {
    button.tabIndex = index === current ? 0 : -1;
    button.addEventListener("focus", () => {
      buttons[current].tabIndex = -1;
      button.tabIndex = 0;
      current = index;
    });
    button.addEventListener("keydown", (event) => {
      const last = buttons.length - 1;
      const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -index, End: last - index };
      if (!(event.key in steps) || event.altKey || event.metaKey) return;
      event.preventDefault();
      buttons[index + steps[/** @type {keyof steps} */ (event.key)]]?.focus();
    });
  });
}
