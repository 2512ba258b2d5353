// The bearer token, kept for as long as the tab is open.

import { observable } from "../ui/observable";

const KEY = "weighbridge-token";

interface Challenge {
  detail: string;
  answered: Promise<void>;
  answer: (token: string) => void;
}

/** Set while requests wait for the user to give a token. */
export const challenge = observable<Challenge | undefined>(undefined);

export function authorization(): Record<string, string> {
  const token = sessionStorage.getItem(KEY);
  return token === null ? {} : { Authorization: `Bearer ${token}` };
}

/** Resolves once there is another token to try. Requests that are refused together share one question. */
export function askForToken(detail: string): Promise<void> {
  if (challenge.value) return challenge.value.answered;
  let resume = (): void => undefined;
  const answered = new Promise<void>((resolve) => (resume = resolve));
  const answer = (token: string) => {
    sessionStorage.setItem(KEY, token.trim());
    challenge.set(undefined);
    resume();
  };
  challenge.set({ detail, answered, answer });
  return answered;
}
