import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import "uplot/dist/uPlot.min.css";
import { queries } from "./api";
import { App } from "./app";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/code.css";
import "./styles/pages.css";

createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
