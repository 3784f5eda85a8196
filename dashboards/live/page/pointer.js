// What the pointer does over a chart: hovering gives the time and every channel's power, and dragging picks a stretch.

import { MARGIN, plotWidth } from "./chart.js";
import { colourOf, element, quantity } from "./common.js";

const LEAST_DRAG_PIXELS = 6;
const NEAR_PIXELS = 4;

export class Pointer {
  #node;
  #describe;
  #drawn = null;
  #x = null; // from the left of the plot
  #from = null;
  #line = element("div", "crosshair");
  #band = element("div", "band");
  #tip = element("div", "tip");

  /** `describe` puts a time into words. */
  constructor(node, describe, onDrag = null) {
    [this.#node, this.#describe] = [node, describe];
    const layer = element("div", "pointer-layer", this.#band, this.#line, this.#tip);
    Object.assign(layer.style, { left: `${MARGIN.l}px`, right: `${MARGIN.r}px`, bottom: `${MARGIN.b}px` });
    node.after(layer);
    const follow = (event) => {
      this.#x = Math.min(Math.max(event.clientX - layer.getBoundingClientRect().left, 0), plotWidth(node));
      this.#show();
    };
    const forget = () => {
      this.#x = this.#from = null;
      this.#show();
    };
    node.onpointermove = follow;
    node.onpointercancel = forget; // a finger has begun to scroll the page
    node.onpointerleave = (event) => event.pointerType === "touch" || forget();
    node.onpointerdown = (event) => {
      follow(event);
      if (!onDrag || event.button || !this.#drawn) return;
      this.#from = this.#x;
      node.setPointerCapture(event.pointerId);
    };
    node.onpointerup = () => {
      const [from, to] = [this.#from, this.#x];
      this.#from = null;
      if (from === null || Math.abs(to - from) < LEAST_DRAG_PIXELS) return;
      forget();
      onDrag(this.#time(Math.min(from, to)), this.#time(Math.max(from, to)));
    };
    this.#show();
  }

  get dragging() {
    return this.#from !== null;
  }

  /** To be told after each drawing. */
  over(channels, start, end, unread = null) {
    this.#drawn = { channels, start, end, unread };
    this.#show();
  }

  #time(x) {
    const { start, end } = this.#drawn;
    return start + (x / plotWidth(this.#node)) * (end - start);
  }

  #show() {
    const x = this.#x;
    this.#line.hidden = this.#tip.hidden = x === null || !this.#drawn;
    this.#band.hidden = !this.dragging;
    if (this.#tip.hidden) return;
    Object.assign(this.#band.style, { left: `${Math.min(x, this.#from)}px`, width: `${Math.abs(x - this.#from)}px` });
    const time = this.#time(x);
    const rows = Object.entries(this.#drawn.channels).map(([name, points]) => {
      const watts = wattsAt(points, time, this.#time(x + NEAR_PIXELS) - time);
      const row = element("div", "", element("span", "channel", name), " ");
      row.append(time < this.#drawn.unread ? "not read yet" : watts === null ? "no samples" : quantity(watts, "W"));
      row.style.setProperty("--colour", `var(${colourOf(name)})`);
      return row;
    });
    this.#tip.replaceChildren(element("strong", "", this.#describe(time)), ...rows);
    const width = this.#tip.offsetWidth;
    this.#line.style.left = `${x}px`;
    this.#tip.style.left = `${x + 12 + width < plotWidth(this.#node) ? x + 12 : Math.max(x - 12 - width, -MARGIN.l)}px`;
  }
}

/** Of the nearest point, unless the time lies in a gap. */
function wattsAt(points, time, near) {
  const index = points.findLastIndex((point) => point[0] <= time);
  const [before, after] = [points[index], points[index + 1]];
  const nearest = before && (!after || time - before[0] < after[0] - time) ? before : after;
  const onLine = before && after && !after[4];
  return nearest && (onLine || Math.abs(nearest[0] - time) <= near) ? nearest[1] : null;
}
