(** Checks on the shape of statements. proofs/check applies them to every kernel function and
    every theorem. *)

From LinUCB Require Import Python Execution.

Ltac head term := lazymatch term with ?f _ => head f | _ => term end.

(** The theorem concludes [f ... = Ok ...], [returns (f ...) ...] or [ensures (f ...) ...]. *)
Ltac is_about theorem f :=
  let statement := type of theorem in
  let call_of_f call := (let g := head call in constr_eq g f) in
  tryif assert_succeeds (assert statement; [
    intros; lazymatch goal with
    | |- ?call = Ok _ => call_of_f call
    | |- returns ?call _ => call_of_f call
    | |- ensures ?call _ => call_of_f call
    end |])
  then idtac else fail "the theorem" theorem "is not about" f.

(** The example is the theorem, applied to a value for each variable and a proof of each
    hypothesis. *)
Ltac is_instance example theorem :=
  let proof := eval cbv delta [example] in example in
  let applied := head proof in
  let statement := type of example in
  tryif constr_eq applied theorem then idtac else fail example "does not apply" theorem;
  lazymatch eval cbv beta zeta in statement with
  | forall _, _ => fail example "leaves a hypothesis of" theorem "open"
  | _ => idtac
  end.
