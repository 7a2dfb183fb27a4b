import { useProject } from "../projects";
import { useRoute } from "../route";
import { Check, Select, Text } from "../ui/controls";
import { FunctionTable } from "../ui/function_table";
import { Page } from "../ui/states";

export function SearchPage() {
  const { get } = useRoute();
  const project = useProject(get("project"));
  const earlier = [10, 100, 1000].map((runs): [string, string] => [
    String(runs),
    `And ${runs} before it`,
  ]);
  return (
    <Page fills title="Search">
      <div className="filters grid">
        <Text label="Function" param="name" placeholder="attn_*" />
        <Text label="Module" param="module" placeholder="kernels/*" />
        <Text label="Conditions" param="where" placeholder="vgprs>=64 occupancy<8" />
        <Text label="Finding" param="finding" placeholder="waterfall-loop" />
        <Text label="Opcode" param="opcode" placeholder="scratch_" />
        <Text
          label="Branch, commit or run"
          param="run"
          placeholder={project?.mainBranch}
          suggestions={project?.branches}
        />
        <Select label="Runs" param="earlier" choices={[["", "Just that one"], ...earlier]} />
        <Text label="GPU" param="gpu" placeholder="All" />
        <Text label="Toolchain" param="toolchain" placeholder="All" />
        <div className="row">
          <Check label="Only failed" param="failed" />
          <Check label="Also not reached" param="unreached" />
        </div>
      </div>
      <FunctionTable run={get("run")} />
    </Page>
  );
}
