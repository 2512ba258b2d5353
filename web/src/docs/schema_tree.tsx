import { useState } from "preact/hooks";
import { membersOf, type Schema, typeText } from "./openapi";

/** Paragraphs with `code`, which is all the Markdown that the reference uses. */
export function Prose({ text = "" }: { text?: string }) {
  const paragraphs = text.split("\n\n").filter(Boolean);
  return (
    <>
      {paragraphs.map((paragraph, key) => (
        <p key={key} class="prose">
          {paragraph.split("`").map((run, place) => (place % 2 ? <code key={place}>{run}</code> : run))}
        </p>
      ))}
    </>
  );
}

function Member({ name, schema }: { name: string; schema: Schema }) {
  const [isOpen, setIsOpen] = useState(false);
  const heading = (
    <>
      <code>{name}</code> <span class="note">{typeText(schema)}</span> <Prose text={schema.description} />
    </>
  );
  if (!membersOf(schema).length) return <li>{heading}</li>;
  return (
    <li>
      <details onToggle={(event) => setIsOpen(event.currentTarget.open)}>
        <summary>{heading}</summary>
        {isOpen && <SchemaTree schema={schema} />}
      </details>
    </li>
  );
}

export function SchemaTree({ schema = {} }: { schema?: Schema }) {
  return (
    <ul class="schema">
      {membersOf(schema).map(([name, member]) => (
        <Member key={name} name={name} schema={member} />
      ))}
    </ul>
  );
}
