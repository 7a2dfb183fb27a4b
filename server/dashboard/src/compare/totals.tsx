import type { MetricTotal } from "@proto/comparison";
import { count, figure } from "../format";
import { describeMetric, metricNamed } from "../metrics";
import { useRoute } from "../route";
import { Check } from "../ui/controls";
import { Change } from "../ui/labels";
import { Empty, Panel } from "../ui/states";

export function Totals({ totals, compared }: { totals: MetricTotal[]; compared: number }) {
  const showsAll = useRoute().get("all_totals") !== "";
  const shown = totals.filter(({ moved }) => showsAll || moved > 0);
  const most = Math.max(1, ...shown.flatMap(({ helped, hurt }) => [helped, hurt]));
  const bar = (kind: string, functions: number) => (
    <td className={`bar ${kind}`}>
      <div>
        <i style={{ width: `${(70 * functions) / most}%` }} />
        <span className={functions ? undefined : "muted"}>{figure(functions)}</span>
      </div>
    </td>
  );
  return (
    <Panel
      title={`Totals over ${count(compared, "function")}`}
      actions={<Check label="Also those that did not move" param="all_totals" />}
    >
      {shown.length === 0 ? (
        <Empty title="No metric moved" />
      ) : (
        <div className="scrolls">
          <table>
            <thead>
              <tr>
                <th>Metric</th>
                <th className="number">Before</th>
                <th className="number">After</th>
                <th>Change</th>
                <th className="number">Functions helped</th>
                <th>Functions hurt</th>
              </tr>
            </thead>
            <tbody>
              {shown.map(({ metric: name, before, after, helped, hurt }) => {
                const metric = metricNamed(name);
                return (
                  <tr key={name}>
                    <td title={describeMetric(metric)}>{metric.label}</td>
                    <td className="number">{figure(before)}</td>
                    <td className="number">{figure(after)}</td>
                    <td>
                      <Change metric={metric} before={Number(before)} after={Number(after)} />
                    </td>
                    {bar("helped", helped)}
                    {bar("hurt", hurt)}
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      )}
    </Panel>
  );
}
