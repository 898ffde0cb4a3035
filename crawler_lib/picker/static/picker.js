// The panel beside the page. All that comes from the page is written as text, never as markup.

import { Frame } from "./frame.js";
import { FIELD_OPTIONS, OFFERS, Rule } from "./rule.js";

const $ = (id) => document.getElementById(id);
const frame = new Frame($("frame"), guarded(chooseAnew), (words) => ($("under").textContent = words));
let rule, view, choice;
let narrower = []; // the choices that were widened
let saved; // the rule as it was last loaded or saved

async function call(name, values = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) };
  const reply = await fetch(name, options).catch(() => {
    throw new Error("The picker has ended. Start it again with lakecrawl inspect --pick.");
  });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

/** A handler that shows its errors. Handlers run in turn, so that no answer overtakes a later one. */
function guarded(handler) {
  return (...values) => {
    if (values[0]?.type === "submit") values[0].preventDefault();
    guarded.last = (guarded.last ?? Promise.resolve()).then(async () => {
      say("");
      try {
        await handler(...values);
      } catch (error) {
        say(error.message, true);
      }
    });
  };
}

function say(message, isError = false) {
  $("status").textContent = message;
  $("status").className = isError ? "error" : "";
}

function element(tag, text, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  made.append(...children);
  return made;
}

const button = (text, action) => Object.assign(element("button", text), { type: "button", onclick: guarded(action) });
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const isUnsaved = () => JSON.stringify(rule) !== saved;

function edit(stored) {
  rule = new Rule(stored);
  saved = JSON.stringify(rule);
  $("pattern").value = rule.url;
}

async function show(page) {
  [view, choice] = [page.view, null];
  $("what").value = page.url ?? "";
  $("save").title = `Save in ${page.config}`;
  $("assets").textContent = page.note ?? "";
  [$("choice").hidden, $("hint").hidden] = [true, false];
  await frame.show(view);
  await preview();
  $("pane").focus();
  if (!page.note) watchAssets(view).catch((error) => say(error.message, true));
}

async function watchAssets(ownView) {
  while (view === ownView) {
    const { assets, view: current } = await call("assets");
    if (current !== ownView || view !== ownView) return;
    frame.addAssets(view, assets);
    const [ready, done] = ["ready", "done"].map((key) => assets.filter((asset) => asset[key]).length);
    const rest = done < assets.length ? "The others come at the site's pace." : "";
    $("assets").textContent = assets.length ? `${ready} of ${assets.length} styles and images are shown. ${rest}` : "";
    if (!rest) return;
    await new Promise((wake) => setTimeout(wake, 500));
  }
}

async function chooseAnew(number) {
  narrower = [];
  await choose(number, false);
  ($("login").hidden ? ($("offers").firstChild ?? $("widen")) : $("user")).focus();
}

async function choose(number, exactly) {
  choice = await call("choose", { number, exactly });
  [$("choice").hidden, $("hint").hidden] = [false, true];
  [$("widen").disabled, $("narrow").disabled] = [choice.parent === null, !narrower.length];
  $("breadth").hidden = choice.one === choice.like;
  $("naming").hidden = !choice.offers.some((offer) => offer in FIELD_OPTIONS);
  $("name").value = rule.freeName(choice.name);
  $("login").hidden = !choice.login;
  $("secret").value = choice.login?.secret ?? "";
  $("offers").replaceChildren(...choice.offers.map((offer) => button(OFFERS[offer], () => take(offer))));
  if (choice.link) $("offers").append(button("Choose its link", () => choose(choice.link, true)));
  if (!choice.offers.length) say("That has no text, link or image. Widen the choice.");
  frame.mark("chosen", [choice.number]);
  frame.pointAt(choice.number);
  await select(choice.selector);
}

async function select(selector) {
  $("selector").value = selector;
  for (const radio of document.getElementsByName("breadth")) radio.checked = choice[radio.value] === selector;
  const { numbers, samples } = await call("matches", { selector });
  frame.mark("match", numbers);
  $("match-count").textContent = counted(numbers.length, "match", "matches");
  $("matches").replaceChildren(...samples.map((sample) => element("li", sample)));
}

async function take(offer) {
  const [selector, name, secret] = ["selector", "name", "secret"].map((id) => $(id).value.trim());
  if (offer === "login") {
    if (!choice.login) throw new Error("A login needs the page's address. Start the picker again with --url.");
    if (choice.login.user_field && !$("user").value) throw new Error("Give the user name first.");
    if (!/^LAKECRAWL_SECRET_\w+$/.test(secret)) throw new Error("Name a variable that starts with LAKECRAWL_SECRET_.");
    rule.logIn(choice.login, $("user").value, secret);
    say(`Before a crawl, put the password in the variable ${secret}.`);
  } else {
    if (offer in FIELD_OPTIONS && !name) throw new Error("Give the field a name first.");
    await call("matches", { selector }); // which refuses one that is not valid
    rule.take(offer, selector, name);
  }
  await preview();
  if (offer === "follow" || offer === "avoid") {
    $("linking").open = true;
    $("linking").scrollIntoView({ block: "nearest" });
  }
}

async function preview() {
  const parts = [...rule.parts()].map(([name, value, remove]) => {
    const removal = button("×", async () => {
      remove();
      await preview();
      $("pattern").focus();
    });
    removal.ariaLabel = `Remove ${name} ${value}`;
    return element("li", "", element("span", name), element("code", value), removal);
  });
  $("parts").replaceChildren(...parts);
  const result = await call("preview", rule.toJSON());
  frame.mark("kept", result.kept);
  $("warnings").replaceChildren(...result.warnings.map((warning) => element("li", warning)));
  $("toml").textContent = result.toml;
  $("text-count").textContent = `Text: ${counted(result.text?.length ?? 0, "character")}`;
  $("text").textContent = result.text ?? "";
  $("field-count").textContent = `Fields: ${counted(result.fields.length, "value")}`;
  const value = (field) => element("dd", field.value + (field.alt ? ` (alt: ${field.alt})` : ""));
  $("fields").replaceChildren(...result.fields.flatMap((field) => [element("dt", field.name), value(field)]));
  const leftOut = result.dropped_count ? ` followed, ${result.dropped_count.toLocaleString("en")} left out` : "";
  $("link-count").textContent = `Links: ${result.link_count.toLocaleString("en")}${leftOut}`;
  const item = (link) => element("li", `${link.text} `, element("code", link.url));
  const dropped = result.dropped.map((link) => Object.assign(item(link), { className: "dropped" }));
  $("links").replaceChildren(...result.links.map(item), ...dropped);
}

async function save() {
  const stored = await call("save", rule.toJSON());
  edit(stored); // with what was written into the file by hand meanwhile
  await preview();
  say(stored.message);
}

async function startAnotherRule() {
  const had = rule.url;
  const wasUnsaved = isUnsaved();
  if (wasUnsaved) await save();
  edit(await call("another_rule"));
  await preview();
  say(`${wasUnsaved ? `The rule for ${had} is saved. ` : ""}This one is for ${rule.url || "the pages that you name"}.`);
  $("pattern").focus();
}

async function finish() {
  if (isUnsaved() && !confirm("The rule is not saved. End without it?")) return;
  await call("done");
  [view, saved] = [null, JSON.stringify(rule)];
  document.body.replaceChildren(element("p", "The picker has ended. You can close this tab."));
}

const KEYS = {
  ArrowDown: () => frame.step(1),
  ArrowUp: () => frame.step(-1),
  ArrowLeft: () => frame.widen(),
  ArrowRight: () => frame.narrow(),
  Enter: () => frame.choose(),
};
$("pane").onkeydown = (event) => {
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  KEYS[event.key]();
};
document.onkeydown = (event) => {
  if (event.key === "Escape") $("pane").focus();
  if (event.key === "s" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    document.activeElement.dispatchEvent(new Event("change"));
    guarded(save)();
  }
};
$("find").onsubmit = guarded(() => (frame.find($("words").value) ? $("pane").focus() : say("The page does not show that.")));
$("load").onsubmit = guarded(async () => {
  say("Loading, at the site's pace…");
  await show(await call("load", { what: $("what").value }));
  history.pushState(view, "");
  say("");
});
window.onpopstate = guarded(async (event) => show(await call("revisit", { view: event.state })));
$("another").onclick = guarded(startAnotherRule);
$("styles").onchange = () => frame.showStyles($("styles").checked);
$("selector").onchange = guarded(() => select($("selector").value));
$("breadth").onchange = guarded((event) => select(choice[event.target.value]));
$("widen").onclick = guarded(() => narrower.push(choice.number) && choose(choice.parent, true));
$("narrow").onclick = guarded(() => choose(narrower.pop(), true));
$("pattern").onchange = guarded(() => {
  rule.url = $("pattern").value.trim();
  return preview();
});
$("save").onclick = guarded(save);
$("done").onclick = guarded(finish);
window.onbeforeunload = (event) => {
  if (rule && isUnsaved()) event.preventDefault();
};
guarded(async () => {
  const page = await call("page");
  edit(page);
  history.replaceState(page.view, "");
  await show(page);
})();
