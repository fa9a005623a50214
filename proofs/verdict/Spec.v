(** What an audit's verdict means. Read this beside docs/audit.md.

    The first two parts speak of real numbers only, and run none of the judge's code. They borrow
    its records and constants: [Option_alpha x] is Python's [x.alpha] for an [Option] x.
    Verdict.v proves the three claims at the end. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ reals exp.
From LinUCB Require Import Fraction Python RankOne Definite.
From LinUCB.kernel Require Import judge.
Local Open Scope ring_scope.

(** Every log is lowered to decisions and these events. k is the number of a model. *)
Inductive event :=
| Learn (k : Z) (a : Vector) (X w : Ratio)
| Scale (k : Z) (gamma : Ratio) (with_lambda : bool)
| Restore (k : Z) (rows : seq (seq Z)) (unit : Z) (b : Vector)
| Reset (k : Z).

Section Spec.
Variables (R : realType) (settings : Settings).

(** * The real V and b, and the real values *)

Definition dimension := Z.to_nat (Settings_d settings).
Local Notation d := dimension.

Definition number (x : Ratio) : R := of_integer (Ratio_top x) / of_integer (Ratio_bottom x).
Definition vector (a : Vector) : 'cV[R]_d :=
  \col_i number (Ratio_ (Vector_entries a)`_i (Vector_unit a)).
Definition matrix rows unit : 'M[R]_d := \matrix_(i, j) number (Ratio_ (nth [::] rows i)`_j unit).
Definition lambda := number (Settings_lam settings).

Record ridge := Ridge { V : 'M[R]_d; b : 'cV[R]_d }.
Definition untrained_ridge := Ridge lambda%:M 0.

(** What an event does to model k. *)
Definition after_event (k : Z) (m : ridge) (e : event) : ridge :=
  match e with
  | Learn j a X w =>
      if j != k then m else
      Ridge (V m + number w *: (vector a *m (vector a)^T)) (b m + (number w * number X) *: vector a)
  | Scale j gamma with_lambda =>
      if (j != k) && (j != EVERY_MODEL) then m else
      let kept := if with_lambda then 0 else (1 - number gamma) * lambda in
      Ridge (number gamma *: V m + kept%:M) (number gamma *: b m)
  | Restore j rows unit b => if j != k then m else Ridge (matrix rows unit) (vector b)
  | Reset j => if (j != k) && (j != EVERY_MODEL) then m else untrained_ridge
  end.

Definition after (past : seq event) (k : Z) : ridge := foldl (after_event k) untrained_ridge past.

(** The self-normalized radius. [Num.sqrt] of a negative number is 0. *)
Definition rho (radius : Radius) (m : ridge) : R :=
  Num.sqrt lambda * number (Radius_m2 radius) + number (Radius_noise radius) *
  Num.sqrt (ln (\det (V m) / (lambda ^+ d * number (Radius_delta radius) ^+ 2))).
Definition beta radius m : R := Num.max (rho radius m ^+ 2) 1.

Section Values.
Variables (past : seq event) (x : Option).
Let m := after past (Option_model x).
Let a := vector (Option_a x).

Definition predicted := inner a (invmx (V m) *m b m).
Definition variance := inner a (invmx (V m) *m a).
Definition width :=
  if Settings_radius settings is Some radius then Num.sqrt (beta radius m)
  else number (Option_alpha x).
Definition bonus := width * Num.sqrt variance.
Definition score := predicted + bonus + number (Option_offset x).

(** The real value that a log's field stands for. *)
Definition value_of (field : Z) : R :=
  if field == SCORE then score else
  if field == PREDICTED then predicted else
  if field == BONUS then bonus else
  if field == DET then \det (V m) else
  if Settings_radius settings is Some radius then
    if field == RHO then rho radius m else beta radius m
  else 0.
End Values.

(** * The rules of a decision *)

Section Rules.
Variables (past : seq event) (decision : Decision) (tolerance : Tolerance).

(** [l[j]]. Where the judge needs an item that is missing, it raises. *)
Local Notation item default l j := (nth default l (Z.to_nat j)).
Definition zero := Ratio_ 0 1.
Definition no_option := Option_ 0 (Vector_ [::] 1) zero zero.
Definition option_at j := item no_option (Decision_options decision) j.
Definition history_at j : Z := item 0 (Decision_histories decision) j.
Definition allowed_for_value i := number (item zero (Tolerance_values tolerance) i).
Definition allowed_for_score j := number (item zero (Tolerance_scores tolerance) j).

Definition is_at {A} (l : seq A) (i : Z) (x : A) :=
  0 <= i /\ List.nth_error l (Z.to_nat i) = Some x.

(** Option j is on offer, and no earlier place of the slate has taken it. *)
Definition is_left (place j : Z) :=
  (0 <= j < Decision_eligible decision) &&
  (j \notin take (Z.to_nat place) (Decision_choices decision)).

(** Option j could have had the place that went to the choice, and the round is one to judge. *)
Definition is_rival place choice j :=
  [/\ Tolerance_is_bounded tolerance, is_at (Decision_choices decision) place choice,
      is_left place choice & is_left place j].

(** How far option j is ahead of the choice: really, and by the log's own scores if it has both. *)
Definition real_lead j choice := score past (option_at j) - score past (option_at choice).
Definition logged j : option Ratio := head None
  [seq Reported_value r | r <- Decision_reported decision &
                          (Reported_option r == j) && (Reported_field r == SCORE)].
Definition logged_lead j choice : option R :=
  if (logged j, logged choice) is (Some x, Some y) then Some (number x - number y) else None.

Definition log_favours j choice :=
  if logged_lead j choice is Some own then number (Tolerance_own_lead tolerance) < own else false.

Definition tie_rule_prefers (j choice : Z) :=
  (Decision_ties decision == FIRST) && (j < choice) ||
  (Decision_ties decision == LAST) && (choice < j).

(** Unrounded scores that favour the choice excuse it. With no such scores it is excused, unless
    the two options are the same product of the same numbers. *)
Definition rounding_excuses j choice :=
  Tolerance_excuses_ties tolerance &&
  if (Tolerance_scores_show_ties tolerance, logged_lead j choice) is (true, Some own) then own < 0
  else ~~ [&& history_at j == history_at choice,
              Option_a (option_at j) == Option_a (option_at choice)
            & (count (predC1 0%R) (Vector_entries (Option_a (option_at j))) < 2)%N].

(** [breaks rule subject rival], with the fields of a [Finding]: every way to be wrong. *)
Inductive breaks : Z -> Z -> Z -> Prop :=
| non_finite i j field :
    is_at (Decision_reported decision) i (Reported_ j field None) ->
    breaks NON_FINITE i j
| wrong_value i j field value :
    Tolerance_is_bounded tolerance ->
    is_at (Decision_reported decision) i (Reported_ j field (Some value)) ->
    allowed_for_value i < `|number value - value_of past (option_at j) field| ->
    breaks WRONG_VALUE i j
| not_eligible place choice :
    is_at (Decision_choices decision) place choice -> ~~ is_left place choice ->
    breaks NOT_ELIGIBLE place choice
| outscored place choice j :
    is_rival place choice j -> 0 < real_lead j choice ->
    allowed_for_score j + allowed_for_score choice < real_lead j choice ->
    breaks OUTSCORED place j
| against_own_scores place choice j other :
    is_rival place choice j -> 0 < real_lead j choice ->
    is_left place other -> log_favours other choice ->
    breaks AGAINST_OWN_SCORES place j
| against_tie_rule place choice j :
    is_rival place choice j -> real_lead j choice = 0 ->
    tie_rule_prefers j choice -> ~~ rounding_excuses j choice ->
    breaks TIE_RULE place j.
End Rules.

(** * How the judge is called, and what is claimed of it *)

Definition follow (s : State) (e : event) : Py.result State :=
  match e with
  | Learn k a X w => learn s k a X w
  | Scale k gamma with_lambda => scale settings s k gamma with_lambda
  | Restore k rows unit b => restore settings s k rows unit b
  | Reset k => reset settings s k
  end.

(** The states that a caller can hold after the events [past]. It may take any hints at any time,
    and may keep, drop, copy or hand on any state: the functions change nothing in place. *)
Inductive reached : seq event -> State -> Prop :=
| at_start s : start settings = Py.Ok s -> reached [::] s
| by_event past s e s' : reached past s -> follow s e = Py.Ok s' -> reached (rcons past e) s'
| by_hint past s k hint s' : reached past s -> take_hint s k hint = Py.Ok s' -> reached past s'.

(** With some hints, the judge returned these findings for a decision after the events [past]. *)
Inductive judged past decision tolerance findings : Prop :=
| by_calls s hints real :
    reached past s ->
    enclose settings s (Decision_options decision) hints = Py.Ok real ->
    judge s decision real tolerance = Py.Ok findings ->
    judged past decision tolerance findings.

(** PASS. A decision with no finding breaks no rule. *)
Definition pass_is_right past decision tolerance :=
  judged past decision tolerance [::] ->
  forall rule subject rival, ~ breaks past decision tolerance rule subject rival.

(** FAIL. A sure finding names a rule that the decision does break, and where. *)
Definition fail_is_right past decision tolerance findings rule subject rival :=
  judged past decision tolerance findings -> Finding_ rule subject rival true \in findings ->
  breaks past decision tolerance rule subject rival.

(** There is no verdict unless each option's V is positive definite, and so has an inverse. *)
Definition inverses_exist past decision tolerance findings x :=
  judged past decision tolerance findings -> x \in Decision_options decision ->
  positive_definite (V (after past (Option_model x))).
End Spec.

Arguments V {R settings}.
Arguments b {R settings}.
