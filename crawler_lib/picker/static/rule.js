// The rule that is being made, and what each offer adds to it.

export const OFFERS = {
  text: "Use as the main text",
  drop: "Leave out of the text",
  field: "Take as a field",
  follow: "Follow links like this",
  avoid: "Avoid links like this",
  address: "Take the address as a field",
  image: "Take its address and alt",
  download: "Download it too",
  login: "Log in here",
};
export const FIELD_OPTIONS = {
  field: {},
  address: { attribute: "href" },
  image: { image: true },
  download: { image: true, download: true },
};
const LISTS = { text: "Main text", drop: "Leave out", follow: "Follow only", avoid: "Avoid" };

export class Rule {
  url = "";
  #selectors = { text: [], drop: [], follow: [], avoid: [] };
  #fields = new Map();
  #access = new Map();

  constructor({ rule: stored, access }) {
    this.#access = new Map(Object.entries(access));
    this.url = stored.url;
    for (const key in LISTS) this.#selectors[key] = stored[key] ? [stored[key]] : [];
    this.#fields = new Map(Object.entries(stored.fields ?? {}));
  }

  /** A name that no field has yet, so that a second field never takes the place of the first. */
  freeName(name) {
    let free = name;
    for (let number = 2; this.#fields.has(free); number++) free = `${name}_${number}`;
    return free;
  }

  take(offer, selector, name) {
    if (offer in FIELD_OPTIONS) this.#fields.set(this.freeName(name), { css: selector, ...FIELD_OPTIONS[offer] });
    else if (!this.#selectors[offer].includes(selector)) this.#selectors[offer].push(selector);
  }

  logIn(login, user, secret) {
    const earlier = this.#access.get(login.origin);
    const form = { ...(earlier?.login === login.path && earlier.form), ...(login.user_field && { [login.user_field]: user }) };
    this.#access.set(login.origin, { login: login.path, form: { ...form, [login.password_field]: `\${${secret}}` } });
  }

  /** Each part's name, its value, and a function that removes it. */
  *parts() {
    for (const [key, selectors] of Object.entries(this.#selectors)) {
      for (const selector of selectors) {
        yield [LISTS[key], selector, () => selectors.splice(selectors.indexOf(selector), 1)];
      }
    }
    for (const [name, field] of this.#fields) {
      yield [`${field.download ? "Download" : "Field"} ${name}`, field.css, () => this.#fields.delete(name)];
    }
    for (const [origin, access] of this.#access) yield ["Log in", origin + access.login, () => this.#access.delete(origin)];
  }

  toJSON() {
    const rule = { url: this.url, fields: Object.fromEntries(this.#fields) };
    for (const [key, selectors] of Object.entries(this.#selectors)) {
      if (selectors.length) rule[key] = selectors.join(", ");
    }
    return { rule, access: Object.fromEntries(this.#access) };
  }
}
