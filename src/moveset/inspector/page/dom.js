// Everything that comes from the game reaches the page through here, and so only as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export function seconds(time) {
  if (time < 60) return `${time.toFixed(2)} s`;
  return `${Math.floor(time / 60)}:${(Math.floor((time % 60) * 100) / 100).toFixed(2).padStart(5, "0")}`;
}

/** Calls `drag` with each movement, or `click` if the pointer hardly moved. */
export function onDrag(target, drag, click) {
  let last = null;
  let travelled = 0;
  target.addEventListener("pointerdown", (event) => {
    if (event.button === 0) [last, travelled] = [event, 0];
  });
  addEventListener("pointermove", (event) => {
    if (!last) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    travelled += Math.abs(dx) + Math.abs(dy);
    last = event;
    if (travelled > 4) drag(dx, dy);
  });
  addEventListener("pointerup", (event) => {
    if (last && travelled <= 4) click(event);
    last = null;
  });
  addEventListener("pointercancel", () => (last = null));
}
