import { type ComponentType, render } from "preact";
import { modelUrl } from "./api/client";
import type { Model } from "./api/types";
import { useRequest } from "./api/use_request";
import { modelLink, useRoute } from "./route";
import { StartView } from "./start/start_view";
import { Shell } from "./ui/shell";
import { Await, Empty, lazy } from "./ui/states";
import type { ViewProps } from "./view";

interface View {
  path: string;
  /** Without one it belongs under the first tab. */
  tab?: string;
  Component: ComponentType<ViewProps>;
}

const VIEWS: View[] = [
  { path: "", tab: "Model", Component: lazy(async () => (await import("./model/model_view")).ModelView) },
  { path: "tensors", Component: lazy(async () => (await import("./tensor/tensor_view")).TensorView) },
  { path: "graph", tab: "Graph", Component: lazy(async () => (await import("./graph/graph_view")).GraphView) },
  {
    path: "quantize",
    tab: "Quantize",
    Component: lazy(async () => (await import("./quantize/quantize_view")).QuantizeView),
  },
  { path: "diff", tab: "Diff", Component: lazy(async () => (await import("./diff/diff_view")).DiffView) },
];

function Tabs({ id, name, current }: { id: string; name?: string; current?: View }) {
  const currentPath = current?.tab ? current.path : "";
  return (
    <>
      <span class="crumb">{name}</span>
      <nav aria-label="Views">
        {VIEWS.filter(({ tab }) => tab).map(({ path, tab }) => (
          <a key={path} href={modelLink(id, path && `/${path}`)} aria-current={path === currentPath && "page"}>
            {tab}
          </a>
        ))}
      </nav>
    </>
  );
}

function App() {
  const [section, id, path = "", argument] = useRoute().segments;
  const view = section === "models" && id ? VIEWS.find((candidate) => candidate.path === path) : undefined;
  const model = useRequest<Model>(view && id ? { url: modelUrl(id), long: true } : undefined);
  return (
    <Shell home="#/" tabs={view && id && <Tabs id={id} name={model.value?.name} current={view} />}>
      {section === undefined ? (
        <StartView />
      ) : view ? (
        <Await outcome={model} what="Measuring the model">
          {(value) => <view.Component key={`${value.id}/${argument ?? ""}`} model={value} argument={argument} />}
        </Await>
      ) : (
        <Empty>
          There is no view at this address. <a href="#/">Go to the start</a>
        </Empty>
      )}
    </Shell>
  );
}

render(<App />, document.body);
