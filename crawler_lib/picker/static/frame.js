// The frame that shows the page: its marks, the cursor that the mouse and the keys move, and its styles and images.

const ELEMENTS = "body [data-pick-node]";

export class Frame {
  #frame;
  #onChoose;
  #onMove;
  #cursor = null;
  #showsStyles = true;

  constructor(frame, onChoose, onMove) {
    this.#frame = frame;
    this.#onChoose = onChoose;
    this.#onMove = onMove;
  }

  get #page() {
    return this.#frame.contentDocument;
  }

  async show(address) {
    await new Promise((loaded) => {
      this.#frame.addEventListener("load", loaded, { once: true });
      this.#frame.contentWindow.location.replace(new URL(address, location)); // the picker keeps the history itself
    });
    this.#cursor = null;
    // A page can shadow its document's properties with the names of its elements, so these go by the window.
    const inside = this.#frame.contentWindow;
    const listen = (type, listener) => EventTarget.prototype.addEventListener.call(inside, type, listener, true);
    listen("mouseover", (event) => this.#moveTo(numbered(event.target), false));
    listen("mousedown", (event) => event.preventDefault()); // the keys stay with the picker
    listen("auxclick", (event) => event.preventDefault());
    listen("click", (event) => {
      event.preventDefault();
      this.#moveTo(numbered(event.target), false);
      this.choose();
    });
    this.showStyles(this.#showsStyles);
  }

  /** Give exactly these elements a mark: kept, match, chosen or hover. */
  mark(name, numbers) {
    const wanted = new Set(numbers);
    for (const element of this.#all("[data-pick-node]")) {
      Element.prototype.toggleAttribute.call(element, `data-pick-${name}`, wanted.has(numberOf(element)));
    }
  }

  choose() {
    if (this.#cursor) this.#onChoose(numberOf(this.#cursor));
  }

  pointAt(number) {
    this.#moveTo(this.#all(`[data-pick-node="${number}"]`)[0], false);
  }

  step(direction) {
    const stops = this.#all(ELEMENTS).filter((element) => element === this.#cursor || isStop(element));
    const place = stops.indexOf(this.#cursor);
    this.#moveTo(stops[place < 0 ? 0 : place + direction], true);
  }

  widen() {
    if (this.#cursor?.matches(ELEMENTS)) this.#moveTo(numbered(this.#cursor.parentElement), true);
  }

  narrow() {
    this.#moveTo([...(this.#cursor?.querySelectorAll("[data-pick-node]") ?? [])].find(isShown), true);
  }

  /** Move to the next element that has these words. */
  find(words) {
    const has = (element) => label(element).toLowerCase().includes(words.toLowerCase());
    const found = this.#all(ELEMENTS).filter((one) => isShown(one) && has(one) && ![...one.children].some(has));
    const next = found.find((element) => this.#cursor && numberOf(element) > numberOf(this.#cursor)) ?? found[0];
    this.#moveTo(next, true);
    return Boolean(next);
  }

  /** Show the assets that have come. A style sheet goes before the one that imports it. */
  addAssets(view, assets) {
    const sheet = (number) => this.#all(`link[data-pick-sheet="${number}"]`)[0];
    for (const { number, kind, before } of assets.filter((asset) => asset.ready)) {
      const address = `${view}assets/${number}`;
      for (const image of this.#all(`img[data-pick-asset="${number}"]`)) {
        image.removeAttribute("data-pick-asset");
        image.src = address;
      }
      if (kind === "style" && !sheet(number)) {
        const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: address });
        link.dataset.pickSheet = number;
        link.addEventListener("load", () => this.#unpin());
        (sheet(before) ?? this.#all("style")[0]).before(link);
      }
    }
    this.showStyles(this.#showsStyles);
  }

  showStyles(shown) {
    this.#showsStyles = shown;
    for (const sheet of this.#all("style:not([data-pick-own]), link")) sheet.disabled = !shown;
    this.#unpin();
  }

  /** Put overlays, such as a cookie notice, into the page's flow. No script is there to close them. */
  #unpin() {
    const inside = this.#frame.contentWindow;
    for (const element of this.#all(`${ELEMENTS}:not([data-pick-unpinned])`)) {
      const { position } = inside.getComputedStyle(element);
      if (position !== "fixed" && position !== "absolute") continue;
      const box = Element.prototype.getBoundingClientRect.call(element);
      const covers = box.width > 0.7 * this.#frame.clientWidth && box.height > 0.7 * this.#frame.clientHeight;
      if (position === "fixed" || covers) Element.prototype.setAttribute.call(element, "data-pick-unpinned", "");
    }
  }

  #all(selector) {
    return [...Document.prototype.querySelectorAll.call(this.#page, selector)];
  }

  #moveTo(element, scrolls) {
    if (!element) return;
    for (const [one, isOn] of [[this.#cursor, false], [element, true]]) {
      if (one) Element.prototype.toggleAttribute.call(one, "data-pick-hover", isOn);
    }
    this.#cursor = element;
    if (scrolls) element.scrollIntoView({ block: "nearest" });
    this.#onMove(`${element.localName}: ${label(element).slice(0, 100)}`);
  }
}

const numbered = (element) => (element?.closest ? Element.prototype.closest.call(element, "[data-pick-node]") : null);
const numberOf = (element) => Number(Element.prototype.getAttribute.call(element, "data-pick-node"));
const isShown = (element) => Element.prototype.checkVisibility.call(element);
const label = (element) => `${element.textContent.trim() || element.alt || element.placeholder || ""}`.replace(/\s+/g, " ");

function isStop(element) {
  const hasOwnText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return (hasOwnText || ["img", "input"].includes(element.localName)) && isShown(element);
}
