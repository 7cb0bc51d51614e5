/** Steering by mouse and by touch. */

const CLICK_PIXELS = 5;
const WHEEL_PIXELS = [100, 3, 1];
/** A pinch that doubles the distance between two fingers halves the camera's. */
const NOTCHES_A_DOUBLING = Math.log(2) / -Math.log(0.85);

/** @param {HTMLElement} picture @param {import("./session.js").Session} session @param {() => void} changed */
export function watchPointer(picture, session, changed) {
  /** @type {Map<number, number[]>} */
  const pointers = new Map();
  let isClick = false;

  picture.oncontextmenu = (event) => event.preventDefault();
  picture.onpointerdown = (event) => {
    picture.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    isClick = pointers.size === 1 && event.button === 0;
  };
  picture.onpointermove = ({ pointerId, clientX, clientY, shiftKey, buttons }) => {
    const before = pointers.get(pointerId);
    if (!before || (isClick && Math.hypot(clientX - before[0], clientY - before[1]) < CLICK_PIXELS)) return;
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    const side = Math.min(...session.size) * pointers.size;
    const [across, down] = [(clientX - before[0]) / side, (clientY - before[1]) / side];
    const viewpoint = session.steer();
    pointers.set(pointerId, [clientX, clientY]);
    isClick = false;
    if (other) {
      const gap = (/** @type {number[]} */ [x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
      viewpoint?.zoom(NOTCHES_A_DOUBLING * Math.log2(gap([clientX, clientY]) / gap(before)));
      viewpoint?.pan(across, down);
    } else if (shiftKey || buttons & 4) {
      session.letGo();
      viewpoint?.pan(across, down);
    } else {
      viewpoint?.orbit(across, down);
    }
    changed();
  };
  picture.onpointerup = ({ pointerId, clientX, clientY }) => {
    const { left, top } = picture.getBoundingClientRect();
    if (pointers.delete(pointerId) && isClick) {
      if (session.page.video) session.playhead.play(!session.playhead.playing);
      else session.pick([clientX - left, clientY - top]);
    }
    changed();
  };
  picture.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);

  /** In a frame, the wheel scrolls the page round it until the player has been clicked. @param {WheelEvent} event */
  const zoom = (event) => {
    if (session.page.video || (window.parent !== window && !document.hasFocus())) return;
    event.preventDefault();
    session.steer()?.zoom((-event.deltaY / WHEEL_PIXELS[event.deltaMode]) * (event.ctrlKey ? 5 : 1));
    changed();
  };
  picture.addEventListener("wheel", zoom, { passive: false });
}
