import type { Model } from "./api/types";

/** What each view of a model is given. */
export interface ViewProps {
  model: Model;
  /** The address's segment after the view's name: a tensor's index, or another model's id. */
  argument?: string;
}
