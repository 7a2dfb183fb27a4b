// Form controls. Those with a `param` keep their value in that parameter of the URL.
import * as Popover from "@radix-ui/react-popover";
import * as ToggleGroup from "@radix-ui/react-toggle-group";
import { useEffect, useId, useState, type ReactNode } from "react";
import { METRICS, type Metric } from "../metrics";
import { update, useRoute } from "../route";

const TYPING_PAUSE_MS = 250;

type Choices = (string | [value: string, label: string])[];

function pairs(choices: Choices) {
  return choices.map((choice) =>
    typeof choice === "string" ? ([choice, choice] as const) : choice,
  );
}

export function Select(props: { label: string; param: string; choices: Choices }) {
  const value = useRoute().get(props.param);
  const id = useId();
  const choices = pairs(props.choices);
  if (!choices.some(([each]) => each === value)) choices.push([value, value]);
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      <select
        id={id}
        value={value}
        onChange={({ target }) => update({ [props.param]: target.value })}
      >
        {choices.map(([each, label]) => (
          <option key={each} value={each}>
            {label}
          </option>
        ))}
      </select>
    </div>
  );
}

interface TextProps {
  label: string;
  param: string;
  placeholder?: string;
  suggestions?: Choices;
  /** Updates the URL with each key, and not after a pause. */
  isImmediate?: boolean;
}

export function Text({ label, param, placeholder, suggestions, isImmediate }: TextProps) {
  const value = useRoute().get(param);
  const [draft, setDraft] = useState<string>();
  const id = useId();
  useEffect(() => {
    if (draft === undefined) return undefined;
    const timer = setTimeout(() => {
      update({ [param]: draft });
      setDraft(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, param]);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        value={draft ?? value}
        placeholder={placeholder}
        list={suggestions && `${id}-list`}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) =>
          isImmediate ? update({ [param]: target.value }) : setDraft(target.value)
        }
      />
      {suggestions && (
        <datalist id={`${id}-list`}>
          {pairs(suggestions).map(([each, text]) => (
            <option key={each} value={each} label={text} />
          ))}
        </datalist>
      )}
    </div>
  );
}

export function Check({ label, param }: { label: string; param: string }) {
  const checked = useRoute().get(param) !== "";
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={() => update({ [param]: !checked })} />
      {label}
    </label>
  );
}

interface SegmentsProps {
  label: string;
  value: string;
  choices: Choices;
  onChange: (value: string) => void;
}

export function Segments({ label, value, choices, onChange }: SegmentsProps) {
  return (
    <ToggleGroup.Root
      className="segments"
      type="single"
      aria-label={label}
      value={value}
      onValueChange={(next) => {
        if (next) onChange(next);
      }}
    >
      {pairs(choices).map(([each, text]) => (
        <ToggleGroup.Item key={each} value={each}>
          {text}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}

export function Flyout({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Popover.Root>
      <Popover.Trigger>{label}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="flyout"
          align="end"
          sideOffset={6}
          collisionPadding={12}
          aria-label={label}
        >
          {children}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

/** Chooses the parameter "metrics". */
export function MetricPicker({ shown }: { shown: Metric[] }) {
  const toggle = (metric: Metric) => {
    const next = METRICS.filter((each) => shown.includes(each) !== (each === metric));
    update({ metrics: next.map(({ name }) => name).join(",") });
  };
  return (
    <Flyout label={`Metrics (${shown.length})`}>
      <div className="metric-picker">
        {METRICS.map((metric) => (
          <label className="check" key={metric.name}>
            <input
              type="checkbox"
              checked={shown.includes(metric)}
              onChange={() => toggle(metric)}
            />
            {metric.label}
          </label>
        ))}
      </div>
    </Flyout>
  );
}
