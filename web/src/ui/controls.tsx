import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import { useId, useState } from "preact/hooks";

interface CardProps {
  title: string;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, tools, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="note">{note}</span>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  options: [value: string, text: string][];
  onChange: (value: string) => void;
}

/** One of a few. */
export function Segments({ label, value, options, onChange }: ChoiceProps) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

/** One of many. */
export function Select({ label, value, options, onChange }: ChoiceProps) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Search({ label, value, onChange }: Omit<ChoiceProps, "options">) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

interface EntryProps extends Omit<ChoiceProps, "options"> {
  placeholder: string;
  /** The text of its button. */
  action: string;
  lines?: number;
  suggestions?: string[];
}

/** Text that costs too much to act on at every key, so it waits for Enter or its button. */
export function Entry({ label, value, onChange, placeholder, action, lines, suggestions }: EntryProps) {
  const list = useId();
  const field = { name: "text", "aria-label": label, placeholder, defaultValue: value, spellcheck: false };
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    onChange(new FormData(event.currentTarget).get(field.name) as string);
    if (suggestions) event.currentTarget.reset();
  };
  return (
    <form class="entry" onSubmit={submit}>
      {lines ? <textarea {...field} rows={lines} /> : <input {...field} list={list} autocomplete="off" />}
      <datalist id={list}>
        {suggestions?.map((text) => (
          <option key={text} value={text} />
        ))}
      </datalist>
      <button>{action}</button>
    </form>
  );
}

export interface Figure {
  label: string;
  value: string;
  /** The same with all its digits. */
  title?: string;
  alarming?: boolean;
}

/** The headline numbers of a view. */
export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl class="figures">
      {figures.map(({ label, value, title, alarming }) => (
        <div key={label} class={alarming ? "alarming" : undefined}>
          <dt>{label}</dt>
          <dd title={title}>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Facts({ facts }: { facts: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Legend({ items }: { items: [text: string, colour: string][] }) {
  return (
    <ul class="legend">
      {items.map(([text, colour]) => (
        <li key={text}>
          <i style={{ background: colour }} />
          {text}
        </li>
      ))}
    </ul>
  );
}

export function CommandLine({ line }: { line: string }) {
  const [copied, setCopied] = useState("");
  return (
    <div class="command">
      <code>{line}</code>
      {isSecureContext && ( // Elsewhere a page has no clipboard.
        <button type="button" onClick={() => void navigator.clipboard.writeText(line).then(() => setCopied(line))}>
          {copied === line ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}

/** A name that loses its start when it does not fit: names differ at their ends. */
export function Name({ text, href }: { text: string; href?: string }) {
  const Tag = href ? "a" : "span";
  return (
    <Tag class="name" href={href} title={text}>
      <bdi>{text}</bdi>
    </Tag>
  );
}
