import { modelUrl } from "../api/client";
import type { TensorList } from "../api/types";
import { useRequest } from "../api/use_request";
import { tensorLink } from "../route";

/** A link to a tensor of which only the index is known. */
export function TensorName({ id, index }: { id: string; index: number }) {
  const list = useRequest<TensorList>({ url: modelUrl(id, "/tensors", { offset: index, limit: 1 }) });
  return <a href={tensorLink(id, index)}>{list.value?.tensors[0]?.name ?? `#${index}`}</a>;
}
