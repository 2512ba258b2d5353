// What surrounds every view: the bar at the top, and the question for a token.

import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { messageOf } from "../api/client";
import { challenge } from "../api/token";
import { useObserved } from "./observable";
import { Failure } from "./states";
import { theme, toggleTheme } from "./theme";

function TokenDialog({ detail, answer }: { detail: string; answer: (token: string) => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const show = () => dialog.current?.showModal();
  useEffect(show, []);
  const submit = (event: Event) => {
    event.preventDefault();
    answer(input.current?.value ?? "");
  };
  return (
    <dialog ref={dialog} aria-labelledby="token-title" onClose={show}>
      <form onSubmit={submit}>
        <h2 id="token-title">This server needs a token</h2>
        <p class="note">Ask whoever runs it. The token is kept in this tab until you close it.</p>
        <input ref={input} type="password" aria-label="Token" pattern="[ -~]+" autocomplete="off" required />
        <Failure error={detail} />
        <button class="primary">Continue</button>
      </form>
    </dialog>
  );
}

export function Shell({
  home,
  tabs,
  children,
}: {
  home: string;
  tabs?: ComponentChildren;
  children: ComponentChildren;
}) {
  const question = useObserved(challenge);
  const other = useObserved(theme) === "dark" ? "light" : "dark";
  const [crash] = useErrorBoundary() as [unknown, unknown];
  return (
    <>
      <header class="bar">
        <a class="brand" href={home}>
          <img src="assets/icon.svg" alt="" width="22" height="22" />
          Weighbridge
        </a>
        {tabs}
        <a class="aside" href="docs">
          API
        </a>
        <button class="plain" aria-label={`Switch to the ${other} theme`} onClick={toggleTheme}>
          <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
            <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
            <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
          </svg>
        </button>
      </header>
      <main>
        {crash ? <Failure error={`The page failed: ${messageOf(crash)}`} retry={() => location.reload()} /> : children}
      </main>
      {question && <TokenDialog key={question.answered} {...question} />}
    </>
  );
}
