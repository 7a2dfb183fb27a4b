import { useState } from "react";
import { session, setToken } from "../api";
import { Page, Problem } from "../ui/states";

export function SignIn() {
  const { token, refusal } = session.useValue();
  const [draft, setDraft] = useState("");
  return (
    <Page title="Sign in">
      <form
        className="panel welcome"
        onSubmit={(event) => {
          event.preventDefault();
          setToken(draft.trim());
        }}
      >
        <p>This server needs a token, which its administrator can give you.</p>
        {token && <Problem title="The token was refused" message={refusal ?? ""} />}
        <label className="field">
          Token
          <input
            type="password"
            required
            autoFocus
            pattern="\s*[!-~]+\s*"
            title="A token is ASCII, with no spaces"
            value={draft}
            onChange={({ target }) => setDraft(target.value)}
          />
        </label>
        <p className="muted">It stays in this browser until you sign out.</p>
        <button className="primary">Sign in</button>
      </form>
    </Page>
  );
}
