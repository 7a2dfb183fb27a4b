// The regressions that are recorded on a main branch, and the form that accepts one.
import { Regression_State, Regression_StateSchema, type Regression } from "@proto/history";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call, queries } from "../api";
import { enumWords, figure } from "../format";
import { href, idParams } from "../route";
import { Flyout } from "./controls";
import { Badge } from "./labels";
import { Commit } from "./runs";
import { Problem } from "./states";

function AcceptForm({ regression: { project, id } }: { regression: Regression }) {
  const [note, setNote] = useState("");
  const accept = useMutation({
    mutationFn: () => call("acceptRegression", { project, id, note }),
    onSuccess: () => queries.invalidateQueries(),
  });
  return (
    <form
      className="stack accept"
      onSubmit={(event) => {
        event.preventDefault();
        accept.mutate();
      }}
    >
      <label className="field">
        Why is it acceptable?
        <input required value={note} onChange={({ target }) => setNote(target.value)} />
      </label>
      {accept.error && <Problem title="It was not accepted" message={accept.error.message} />}
      <button className="primary" disabled={accept.isPending}>
        Accept regression
      </button>
    </form>
  );
}

function Entry({ regression, isBrief }: { regression: Regression; isBrief?: boolean }) {
  const { project, state, goodRun, badRun, function: id } = regression;
  const name = regression.demangledName || id?.function || id?.module;
  const isOpen = state === Regression_State.OPEN;
  const commit = (words: string, hash: string) =>
    hash && (
      <span>
        {words} <Commit id={hash} />
      </span>
    );
  return (
    <li>
      <Badge tone={isOpen ? "bad" : state === Regression_State.FIXED ? "good" : "plain"}>
        {enumWords(Regression_StateSchema, state)}
      </Badge>
      <div className="grows">
        {!isBrief && (
          <p>
            {goodRun && badRun ? (
              <a
                className="symbol"
                href={href("compare", { project, before: goodRun, after: badRun, ...idParams(id) })}
              >
                {name}
              </a>
            ) : (
              <span className="symbol">{name}</span>
            )}
            : {regression.message}
          </p>
        )}
        <div className="details">
          <span>{isBrief ? regression.check : id?.configuration}</span>
          {commit("since", regression.firstBadCommit)}
          {commit("merged in", regression.mergeCommit)}
          {commit("fixed in", regression.fixedCommit)}
          {regression.note && <q>{regression.note}</q>}
        </div>
      </div>
      {isOpen && (
        <Flyout label="Accept…">
          <AcceptForm regression={regression} />
        </Flyout>
      )}
    </li>
  );
}

const MORE = 50;

interface ListProps {
  regressions: Regression[];
  atFirst: number;
  /** Leaves out the function and the message, where the page has them already. */
  isBrief?: boolean;
}

export function RegressionList(props: ListProps) {
  const [shown, setShown] = useState(props.atFirst);
  const left = props.regressions.length - shown;
  return (
    <ul className="entries">
      {props.regressions.slice(0, shown).map((regression) => (
        <Entry key={regression.id} regression={regression} isBrief={props.isBrief} />
      ))}
      {left > 0 && (
        <li>
          <button className="link" onClick={() => setShown(shown + MORE)}>
            Show more ({figure(left)} left)
          </button>
        </li>
      )}
    </ul>
  );
}
