// What growing.py does within a page. It is evaluated once, and gives these functions.
(() => {
  const FRAME = "nav, header, footer, aside, dialog, [role=navigation], [role=dialog]";
  const CONTROL = "button, [role=button], input[type=button], a:not([href]), a[href='#'], a[href^='javascript:'], [onclick]";
  const links = new Set(), spelled = new Set(), useless = new WeakSet();
  const lines = () => new Set(document.body.innerText.split("\n"));
  let shown = lines(), good = document.documentElement.innerHTML, pressed = null;

  const newLinks = () => {
    const before = links.size;
    for (const link of document.querySelectorAll("a[href]")) links.add(link.href);
    return links.size - before;
  };
  const isList = box => [box, ...box.querySelectorAll("*")].some(one => {
    const rows = [...one.children];
    return rows.filter(row => row.tagName == rows[0].tagName && row.tagName != "P").length >= 3;
  });
  // A control that extends a list stands just after it, or is its last row.
  const followsList = control => {
    for (let at = control, up = 0; at && at != document.body && up < 3; at = at.parentElement, up++) {
      const before = at.previousElementSibling, earlier = before?.previousElementSibling;
      if (before && (isList(before) || before.tagName == earlier?.tagName && before.querySelector("a[href]")))
        return at.tagName != before.tagName || at.nextElementSibling?.tagName != at.tagName;
    }
    return false;
  };
  const mayPress = one => !useless.has(one) && !one.disabled && one.checkVisibility()
    && !(one.form && one.type != "button");

  newLinks();
  return {
    // From here on, nothing that the page does may change the site, or leave the page.
    guard() {
      addEventListener("submit", event => { event.preventDefault(); event.stopImmediatePropagation(); }, true);
      HTMLFormElement.prototype.submit = WebSocket.prototype.send = () => {};
      navigator.sendBeacon = window.confirm = () => false;
      window.open = url => { spelled.add(String(url)); return null; };
      const send = fetch;
      window.fetch = (what, how) => send(what, { ...how, keepalive: false });
    },
    scroll() {
      const boxes = [document.scrollingElement, ...document.querySelectorAll("main, div, section, ul")];
      const long = boxes.filter(box => box.scrollHeight > box.clientHeight + 1 && box.scrollTop + box.clientHeight < box.scrollHeight - 1
        && (box == document.scrollingElement || /auto|scroll/.test(getComputedStyle(box).overflowY)));
      for (const box of long) box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
      pressed = null;
      return long.length > 0;
    },
    press(selector) {
      const own = one => selector || !one.closest(FRAME) && followsList(one);
      pressed = [...document.querySelectorAll(selector || CONTROL)].find(one => mayPress(one) && own(one));
      pressed?.click();
      return Boolean(pressed);
    },
    // Whether the last step has brought links, or so many characters of text.
    hasGrown(least) {
      const now = lines(), length = some => some.join("").length;
      const gained = length([...now].filter(line => !shown.has(line)));
      const lost = length([...shown].filter(line => !now.has(line)));
      const hasGrown = newLinks() > 0 || (gained >= least && lost < least);
      if (hasGrown && lost < least) [shown, good] = [now, document.documentElement.innerHTML];
      if (pressed) useless[hasGrown ? "delete" : "add"](pressed);
      return hasGrown;
    },
    // Leave the fullest state of the page, with all links that any state had.
    finish(reached) {
      if (document.documentElement.innerHTML != good) document.documentElement.innerHTML = good;
      const present = new Set([...document.querySelectorAll("a[href]")].map(link => link.href));
      const more = document.createElement("nav");
      for (const url of links) if (!present.has(url)) more.appendChild(document.createElement("a")).href = url;
      for (const url of [...spelled, ...reached]) more.appendChild(document.createElement("span")).dataset.href = url;
      if (more.firstChild) document.body.append(more);
      // A route with a further value that names an element of this page only scrolls.
      const page = url => url.replace(/(#[^?]*)\?.*/, "$1").replace(/#[/!]*$/, "");
      for (const link of document.querySelectorAll("a[href*='#'][href*='=']")) {
        const [, route, id] = link.href.match(/^(.*#[/!][^?]*)\?\w+=([^&]+)$/) || [];
        const isHere = route && page(route) == page(location.href);
        if (isHere && [...document.querySelectorAll("[id]")].some(one => encodeURIComponent(one.id) == id)) link.href = route;
      }
    },
  };
})()
