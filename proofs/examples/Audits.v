(** An instance of each theorem about the judge, on the second round of the log in docs/audit.md.

    Arm 0 has learned that (1, 0) paid 1, so its real score is 1/2 + sqrt(1/2) / 2 = 0.85355...
    The other three kinds of event happen to a third arm. Every call here returns. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ reals.
From LinUCB Require Import Python Execution Data Spec State Scores Judge Verdict.
From LinUCB.kernel Require Import judge.
Local Open Scope Z_scope.

Definition one := Ratio_ 1 1.
Definition one_half := Ratio_ 1 2.
Definition settings := Settings_ 2 one None 0.
Definition x := Vector_ [:: 1; 0] 1.
Definition checkpoint := [:: [:: 2; 1]; [:: 1; 2]].

Definition past :=
  [:: Restore 2 checkpoint 1 x; Scale 2 one_half false; Reset 2; Learn 0 x one one].

(** What a call returns. It is ill-typed to ask that of one that raises. *)
Notation result_of call :=
  ltac:(lazymatch eval vm_compute in call with Py.Ok ?value => exact value end) (only parsing).

Definition s0 := result_of (start settings).
Definition s1 := result_of (restore settings s0 2 checkpoint 1 x).
Definition s2 := result_of (scale settings s1 2 one_half false).
Definition s3 := result_of (reset settings s2 2).
Definition s4 := result_of (learn s3 0 x one one).

(** The guesses for arm 0 are off by a millionth. *)
Definition nearly := Vector_ [:: 500001; 0] 1000000.
Definition first_hint := ModelHint_ [::] 1 nearly [::].
Definition second_hint := ModelHint_ [::] 1 (Vector_ [:: 0; 0] 1) [::].
Definition s5 := result_of (take_hint s4 0 first_hint).
Definition s6 := result_of (take_hint s5 1 second_hint).

Lemma s6_is_reached : reached settings past s6.
Proof.
apply (by_hint _ _ s5 1 second_hint); last by vm_compute.
apply (by_hint _ _ s4 0 first_hint); last by vm_compute.
refine (by_event _ [:: _; _; _] s3 _ _ _ _); last by vm_compute.
refine (by_event _ [:: _; _] s2 _ _ _ _); last by vm_compute.
refine (by_event _ [:: _] s1 _ _ _ _); last by vm_compute.
refine (by_event _ [::] s0 _ _ _ _); last by vm_compute.
by apply at_start; vm_compute.
Qed.
Definition so_far := reached_follows Reals s6_is_reached.

Definition arm k := Option_ k x one_half zero.
Definition options := [:: arm 0; arm 1].
Definition hints := Hints_ 1000000 0 [:: nearly; x].
Definition real := result_of (enclose settings s6 options hints).

Definition logging (score : Ratio) :=
  Decision_ options 2 [:: 0] [:: Reported_ 0 SCORE (Some score)] FIRST [:: 1; 0].
Definition right_round := logging (Ratio_ 8536 10000).
Definition wrong_round := logging (Ratio_ 75 100).
Definition small := Ratio_ 1 1000.
Definition tolerance := Tolerance_ true [:: small] [:: small; small] zero true true.
Definition finding := Finding_ WRONG_VALUE 0 0 true.

Lemma passed : judged settings past right_round tolerance [::].
Proof. by apply: (by_calls _ _ _ _ _ s6 hints real s6_is_reached); vm_compute. Qed.
Lemma failed : judged settings past wrong_round tolerance [:: finding].
Proof. by apply: (by_calls _ _ _ _ _ s6 hints real s6_is_reached); vm_compute. Qed.

Example pass_is_sound_example :=
  pass_is_sound Reals settings past right_round tolerance passed WRONG_VALUE 0 0.
Example fail_is_sound_example :=
  fail_is_sound Reals settings past wrong_round tolerance _ WRONG_VALUE 0 0 failed (mem_head _ _).
Example verdict_has_inverses_example :=
  verdict_has_inverses Reals settings past right_round tolerance _ (arm 0) passed (mem_head _ _).

Example start_correct_example := start_correct Reals settings.
Example learn_correct_example := learn_correct 0 x one one so_far.
Example scale_correct_example := scale_correct EVERY_MODEL one_half true so_far.
Example restore_correct_example := restore_correct 2 checkpoint 1 x so_far.
Example reset_correct_example := reset_correct 0 so_far.
Example take_hint_correct_example := take_hint_correct 0 first_hint so_far.
Example enclose_correct_example := enclose_correct options hints so_far.

Lemma enclosed : holds_enclosures Reals settings past (Decision_options right_round) real.
Proof.
have := enclose_correct_example.
by have -> : enclose settings s6 options hints = Ok real by vm_compute.
Qed.
Example judge_correct_example := judge_correct tolerance so_far enclosed.
