// Building elements, and the few kinds of control that every tab has.

export const byId = (id) => document.getElementById(id);

/** A child that is a string becomes a text node, and one that is absent is left out. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

export function anchor(className, href, ...children) {
  return Object.assign(element("a", className, ...children), { href });
}

/** Words for a screen reader, where the layout already says them to the eye. */
export const spoken = (text) => element("span", "spoken", text);

/** Shows messages, each `{ text, kind, action: [label, onclick] }`. Unchanged ones stay, so they are not read out again. */
export function setNotices(root, notices) {
  const shown = notices.filter(Boolean);
  const key = JSON.stringify(shown);
  if (root.dataset.shown === key) return;
  root.dataset.shown = key;
  const notice = ({ text, kind = "", action }) =>
    element("p", `notice ${kind}`, text, action && " ", action && button("link", action[1], action[0]));
  root.replaceChildren(...shown.map(notice));
}

/** Gives a field the value that the address has, unless that is as before: the user may be typing in it. */
export function setField(field, value) {
  if (field.dataset.shown !== value && field.value !== value) field.value = value;
  field.dataset.shown = value;
}

/** `options` are pairs of a value and its words. An open list closes if it is rebuilt, so it is only when they change. */
export function setOptions(select, options, chosen) {
  const key = JSON.stringify(options);
  if (select.dataset.shown !== key) select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.dataset.shown = key;
  select.value = chosen;
}

/** Replaces a group of buttons. The group is one stop for Tab, arrows move in it, and it keeps the focus if it had it. */
export function setButtons(group, children) {
  const buttons = () => [...group.querySelectorAll(":scope > button:enabled, :scope > li > button:enabled")];
  const focused = buttons().indexOf(document.activeElement);
  group.replaceChildren(...children);
  const rove = (current) => buttons().forEach((button) => (button.tabIndex = button === current ? 0 : -1));
  const moveTo = (index) => {
    const button = buttons().at(Math.min(index, buttons().length - 1));
    rove(button);
    button?.focus();
  };
  group.onkeydown = (event) => {
    const at = buttons().indexOf(event.target);
    const before = Math.max(at - 1, 0);
    const to = { ArrowLeft: before, ArrowUp: before, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: -1 }[
      event.key
    ];
    if (at < 0 || to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveTo(to);
  };
  if (focused < 0) rove(buttons()[0]);
  else moveTo(focused);
}

/** Offers texts to try. */
export function setExamples(group, texts, choose) {
  const key = JSON.stringify(texts);
  if (group.dataset.shown !== key)
    setButtons(
      group,
      texts.map((text) => button("pill", () => choose(text), text)),
    );
  group.dataset.shown = key;
}

/** Replaces what a region shows. If the focus was inside it stays there, so that Tab does not start from the top again. */
export function setContent(region, ...children) {
  const hadFocus = region.contains(document.activeElement);
  region.replaceChildren(...children.filter(Boolean));
  if (hadFocus) Object.assign(region, { tabIndex: -1 }).focus();
}

/** A unit that breaks between its parts, if it must. */
const breakable = (token) =>
  token.split(/(?=[#(])|(?<=_)/).flatMap((part, index) => (index ? [element("wbr"), part] : [part]));

/** A unit in plain words with the unit itself beside it, unless they are the same. */
export function named(label, token) {
  if (label === token) return [element("span", "label token", ...breakable(token))];
  return [element("span", "label", label), " ", element("code", "token", ...breakable(token))];
}

/** One line of a ranked list. `share` is the length of its bar, and `values` are pairs of a figure and its name. */
export function bar({ label, token, share, values }, onclick) {
  const figures = values.map(([figure, name]) => [element("span", "value", figure), spoken(` ${name} `)]);
  const row = button("row", onclick, element("span", "names", ...named(label, token)), ...figures.flat());
  row.style.setProperty("--share", Math.min(Math.max(share || 0, 0), 1));
  return row;
}
