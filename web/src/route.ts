// The whole state of a view is in the address's fragment, so that any view can be shared.

import { type Query, withQuery } from "./api/client";
import { observable, useObserved } from "./ui/observable";

function readRoute() {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return { segments: path.split("/").filter(Boolean), query: new URLSearchParams(query.join("?")) };
}

const route = observable(readRoute());
addEventListener("hashchange", () => {
  const before = route.value.segments.join("/");
  route.set(readRoute());
  if (route.value.segments.join("/") !== before) scrollTo(0, 0);
});

export const useRoute = () => useObserved(route);

/** Changes the view's settings without adding to the browser's history. */
export function setQuery(changes: Query): void {
  const { segments, query } = readRoute();
  history.replaceState(null, "", withQuery(`#/${segments.join("/")}`, { ...Object.fromEntries(query), ...changes }));
  route.set(readRoute());
}

export function useQuery(name: string, fallback = ""): [string, (value: string) => void] {
  const value = useRoute().query.get(name) ?? fallback;
  return [value, (next) => setQuery({ [name]: next === fallback ? undefined : next })];
}

export const modelLink = (id: string, view = "", query?: Query) => withQuery(`#/models/${id}${view}`, query);
export const tensorLink = (id: string, index: number, position?: number[]) =>
  modelLink(id, `/tensors/${index}`, { at: position?.join(",") });

export function go(link: string): void {
  location.hash = link;
}
