import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Legend } from "../ui/controls";
import { counted } from "../ui/format";
import { useGestures } from "../ui/gestures";
import type { Colouring } from "./colours";
import type { Box, Drawing } from "./layout";

const [LEAST_SCALE, GREATEST_SCALE] = [0.1, 2];

interface DiagramProps {
  drawing: Drawing;
  colouring: Colouring;
  chosen?: number;
  onChoose: (node: number) => void;
}

function Shape({ box, colouring, chosen, onChoose }: Omit<DiagramProps, "drawing"> & { box: Box }) {
  const { x, y, width, height, node, producer } = box;
  const target = node?.index ?? producer;
  const remark = node && colouring.remarkOn?.(node);
  const lines = remark && box.lines.length > 1 ? [box.lines[0], remark] : box.lines;
  const choose = () => target !== undefined && onChoose(target);
  return (
    <g
      class={`${node ? "operator" : "terminal"} ${node?.problems.length ? "faulty" : ""}`}
      transform={`translate(${x - width / 2} ${y - height / 2})`}
      style={node && { "--colour": colouring.colourOf(node) }}
      {...(target !== undefined && { role: "button", tabindex: 0, "aria-pressed": target === chosen })}
      aria-label={node && `${node.type} ${node.name}`}
      onClick={choose}
      onKeyDown={({ key }) => key === "Enter" && choose()}
    >
      <title>{node?.name}</title>
      <rect width={width} height={height} rx={node ? 6 : height / 2} />
      {lines.map((line, row) => (
        <text key={row} x={width / 2} y={18 + 15 * row}>
          {line}
        </text>
      ))}
    </g>
  );
}

export function Diagram({ drawing, ...shared }: DiagramProps) {
  const { width, height, boxes, edges, omittedEdges } = drawing;
  const frame = useRef<HTMLDivElement>(null);
  const [scale, setScale] = useState(1);
  // The point of the drawing that a zoom must leave at a point of the frame.
  const anchor = useRef({ x: 0, y: 0, left: 0, top: 0 });
  const zoom = (factor: number, left?: number, top?: number) => {
    if (!frame.current) return;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = frame.current;
    const at = { left: left ?? clientWidth / 2, top: top ?? clientHeight / 2 };
    const indent = Math.max(0, (clientWidth - width * scale) / 2);
    anchor.current = { x: (scrollLeft + at.left - indent) / scale, y: (scrollTop + at.top) / scale, ...at };
    setScale(Math.max(LEAST_SCALE, Math.min(scale * factor, GREATEST_SCALE)));
  };
  useLayoutEffect(() => {
    const { x, y, left, top } = anchor.current;
    frame.current?.scrollTo(x * scale - left, y * scale - top);
  }, [scale]);
  useLayoutEffect(() => {
    const shape = frame.current?.querySelector("[aria-pressed=true]") ?? frame.current?.querySelector(".operator");
    if (!frame.current || !shape) return;
    const [inner, outer] = [shape.getBoundingClientRect(), frame.current.getBoundingClientRect()];
    if (inner.top > outer.top && inner.bottom < outer.bottom && inner.left > outer.left && inner.right < outer.right)
      return;
    frame.current.scrollBy(inner.x - outer.x - (outer.width - inner.width) / 2, inner.y - outer.y - outer.height / 2);
  }, [drawing, shared.chosen]);
  useGestures(frame, {
    pan: (dx, dy) => frame.current?.scrollBy(-dx, -dy),
    zoom,
    takesWheel: ({ ctrlKey }) => ctrlKey,
  });

  return (
    <>
      <div class="diagram" ref={frame} tabIndex={0} role="group" aria-label="Diagram">
        <svg width={width * scale} height={height * scale} viewBox={`0 0 ${width} ${height}`}>
          <marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0L6 3L0 6z" />
          </marker>
          {edges.map(({ path, label, start }, key) => (
            <g key={key} class="edge">
              <path d={path} marker-end="url(#arrow)" />
              <text x={start.x + 6} y={start.y + 14}>
                {label}
              </text>
            </g>
          ))}
          {boxes.map((box, key) => (
            <Shape key={key} box={box} {...shared} />
          ))}
        </svg>
      </div>
      <footer>
        <Legend items={shared.colouring.legend} />
        {omittedEdges > 0 && <span class="warning">{counted(omittedEdges, "connection")} more than can be drawn</span>}
        <div class="segments">
          <button aria-label="Zoom out" onClick={() => zoom(2 / 3)}>
            −
          </button>
          <button onClick={() => zoom(1 / scale)}>{Math.round(100 * scale)}%</button>
          <button aria-label="Zoom in" onClick={() => zoom(3 / 2)}>
            +
          </button>
        </div>
      </footer>
    </>
  );
}
