(** The three claims of Spec.v, for any settings, events, hints, decision and tolerance. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ reals.
From LinUCB Require Import Python Execution Spec State Scores Judge.
From LinUCB.kernel Require Import judge.

Section Verdict.
Variables (R : realType) (settings : Settings).
Variables (past : seq event) (decision : Decision) (tolerance : Tolerance).

Lemma judged_settles findings : judged settings past decision tolerance findings ->
  settles R settings past decision tolerance
    (forall rule subject rival,
      ~ breaks R settings past decision tolerance rule subject rival) findings.
Proof.
case=> s hints real /(reached_follows R) so_far enclosing judging.
have := enclose_correct (Decision_options decision) hints so_far; rewrite enclosing => enclosed.
by have := judge_correct tolerance so_far enclosed; rewrite judging.
Qed.

Theorem pass_is_sound : pass_is_right R settings past decision tolerance.
Proof. by case/judged_settles=> + _; apply. Qed.

Theorem fail_is_sound findings rule subject rival :
  fail_is_right R settings past decision tolerance findings rule subject rival.
Proof. by case/judged_settles=> _; apply. Qed.

Theorem verdict_has_inverses findings x :
  inverses_exist R settings past decision tolerance findings x.
Proof.
case=> s hints real /(reached_follows R) so_far enclosing _ /(nthP x)[i inside <-].
have := enclose_correct (Decision_options decision) hints so_far;
  rewrite enclosing => -[_ _ each _].
by pose r := Range_ 0 0; case: (each x (Score_ r r r r r) i inside).
Qed.
End Verdict.
