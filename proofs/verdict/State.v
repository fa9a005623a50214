(** kernel/state.py. Every state that a caller can reach holds the real V and b of each model. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify ring reals.
From LinUCB Require Import Fraction Python Execution Calls Spec Sums Residuals.
From LinUCB.kernel Require Import state.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(** * Dictionaries *)

Section Dictionaries.
Variable A : Type.
Implicit Types (d : Py.dict A) (x default : A).

Lemma get_with_item d k x j default :
  Py.get (Py.with_item d k x) j default = if k == j then x else Py.get d j default.
Proof.
elim: d => //= -[i y] d IH; case: (altP (i =P k)) => [->|differ] /=; first by case: eqP.
by rewrite IH; case: (altP (i =P j)) => // <-; rewrite eq_sym (negPf differ).
Qed.

Lemma keys_with_item d k x j : (j \in Py.keys (Py.with_item d k x)) = (j == k) || (j \in Py.keys d).
Proof.
elim: d => [|[i y] d IH] /=; first by rewrite inE orbF.
by case: (i =P k) => [->|_]; rewrite /= !inE ?IH; [rewrite orbA orbb | rewrite orbCA].
Qed.

Lemma get_absent d k default : k \notin Py.keys d -> Py.get d k default = default.
Proof. by elim: d => //= -[i y] d IH; rewrite inE eq_sym => /norP[/negPf-> /IH]. Qed.

Lemma get_present d k x y : k \in Py.keys d -> Py.get d k x = Py.get d k y.
Proof. by elim: d => //= -[i z] d IH; rewrite inE eq_sym /=; case: eqP. Qed.

Lemma new_values_ok d f (Q : A -> A -> Prop) : (forall k x, ensures (f (k, x)) (Q x)) ->
  ensures (Py.new_values d f) (fun d' =>
    Py.keys d' = Py.keys d /\ forall k x x', Q x x' -> Q (Py.get d k x) (Py.get d' k x')).
Proof.
move=> each; rewrite /Py.new_values; elim: d => //= -[i y] d; move: (Py.collect _ _) => rest IH.
case: (f _) (each i y) => //= y' first; apply: then_ IH _ => d' [/= -> later].
by split=> // k x x' /later; case: eqP.
Qed.
End Dictionaries.

(** * Models *)

Section Models.
Variables (R : realType) (settings : Settings).
Local Notation ridge := (ridge R settings).
Local Notation after := (after R settings).

Definition holds_model (model : Model) (m : ridge) :=
  let s := Model_sums model in
  [/\ holds s m,
      forall theta, Model_theta model = Some theta ->
        solves (Matrix_error (Sums_V s)) (#(Matrix_unit (Sums_V s)) *: V m)
               (#(Vector_unit (Sums_b s)) *: b m) theta
    & forall det, Model_det model = Some det -> bounds_determinant det (\det (V m))].

Definition model_at (s : State) k := Py.get (State_named s) k (State_others s).

(** Each model of the state holds the real one, and the models that it does not name are alike. *)
Record follows (past : seq event) (s : State) : Prop := Follows {
  lambda_positive :
    0 < Ratio_top (Settings_lam settings) /\ 0 < Ratio_bottom (Settings_lam settings);
  each_model : forall k, holds_model (model_at s k) (after past k);
  others_alike : forall j k, j \notin Py.keys (State_named s) -> k \notin Py.keys (State_named s) ->
    after past j = after past k }.

Lemma after_rcons past e k : after (rcons past e) k = after_event R settings k (after past k) e.
Proof. exact: foldl_rcons. Qed.

Lemma start_afresh past : (forall k, after past k = untrained_ridge R settings) ->
  ensures (start settings) (follows past).
Proof.
move=> fresh; apply: then_ (@untrained_ok R settings) _ => s [? [? ?]].
by split=> // [k|j k]; rewrite !fresh.
Qed.

Lemma with_sums_ok past s e k sums : follows past s ->
  holds sums (after_event R settings k (after past k) e) ->
  (forall j m, k != j -> after_event R settings j m e = m) ->
  ensures (x <- with_sums s k sums ;; Ok x) (follows (rcons past e)).
Proof.
move=> [positive each alike] new rest; split=> //= [j|i j]; rewrite !after_rcons.
  rewrite /model_at /= get_with_item; case: (altP (k =P j)) => [<-|/rest->] //; exact: each.
rewrite !keys_with_item !(eq_sym _ k) => /norP[/rest-> ?] /norP[/rest-> ?]; exact: alike.
Qed.

Lemma scaled_model_ok model gamma with_lambda : 0 < Ratio_bottom (Settings_lam settings) ->
  ensures (scaled_model settings model gamma with_lambda) (fun model' =>
    forall k m, holds_model model m ->
      holds_model model' (after_event R settings k m (Scale k gamma with_lambda))).
Proof.
move=> lam_gt0; apply: for_all => k; apply: for_all => m; apply: provided => -[old _ _].
rewrite /scaled_model [after_event _ _ _ _ _]/= eqxx.
compute_call; apply: then_ (discounted_ok _ _ old) _ => s [gamma_gt0 new].
apply: then_ (shortened_ok _ new) _ => s' short; split=> //=.
move: short; set rest := number R (if _ then _ else _); set kept := if with_lambda then _ else _.
suff -> : rest = kept by [].
rewrite /rest /kept; case: (with_lambda); first by rewrite /number /= of0 mul0r.
by rewrite /lambda /number /= !ofE; field; rewrite !of_neq0.
Qed.

(** * The calls *)

(** Each call keeps [follows], with its event added to the past. A hint adds none. *)
Theorem start_correct : ensures (start settings) (follows [::]).
Proof. exact: start_afresh. Qed.

Theorem learn_correct past s k a X w : follows past s ->
  ensures (learn s k a X w) (follows (rcons past (Learn k a X w))).
Proof.
move=> so_far; have [old _ _] := each_model so_far k; rewrite /learn; cbn [model_of Py.bind].
apply: then_ (learned_ok a X w old) _ => sums new.
by apply: with_sums_ok => //= [|j m ->]; rewrite ?eqxx.
Qed.

Theorem scale_correct past s k gamma with_lambda : follows past s ->
  ensures (scale settings s k gamma with_lambda) (follows (rcons past (Scale k gamma with_lambda))).
Proof.
move=> so_far; have [positive each alike] := so_far.
have one model := scaled_model_ok model gamma with_lambda positive.2.
rewrite /scale; case: ifPn => [single|/negPn/eqP->].
  cbn [model_of Py.bind]; apply: then_ (one _) _ => model /(_ k _ (each k))[new _ _].
  by apply: with_sums_ok => //= j m ->; rewrite single.
apply: then_ (new_values_ok _ (fun _ x => then_ (one x) (fun _ new => ok new))) _ =>
  named [keys get].
apply: then_ (one _) _ => others new; split=> //= [j|i j]; rewrite !after_rcons /= !andbF.
  by have := get j _ _ new j _ (each j); rewrite /= eqxx.
by rewrite keys => /alike/[apply] ->.
Qed.

Theorem restore_correct past s k rows unit b : follows past s ->
  ensures (restore settings s k rows unit b) (follows (rcons past (Restore k rows unit b))).
Proof.
move=> so_far; apply: then_ (@restored_ok R settings _ _ _) _ => sums new.
by apply: with_sums_ok => //= [|j m ->]; rewrite ?eqxx.
Qed.

Theorem reset_correct past s k : follows past s ->
  ensures (reset settings s k) (follows (rcons past (Reset k))).
Proof.
move=> so_far; rewrite /reset; case: ifPn => [/eqP->|single].
  by apply: then_ (start_afresh _) (fun _ new => ok new) => j; rewrite after_rcons /= andbF.
apply: then_ (@untrained_ok R settings) _ => sums [_ [_ new]].
by apply: with_sums_ok => //= [|j m ->]; rewrite ?eqxx ?single.
Qed.

Theorem take_hint_correct past s k hint :
  follows past s -> ensures (take_hint s k hint) (follows past).
Proof.
move=> [positive each alike]; have [[old_V old_b] _ _] := each k.
rewrite /take_hint; cbn [model_of Py.bind]; rewrite -/(model_at s k).
move: (Model_sums _) old_V old_b => sums old_V old_b; cbv zeta.
apply: (then_ (Q := holds_V^~ (V (after past k)))) => [|V' new_V].
  by case: ifP => // _; apply: then_ (with_floor_ok _ _ old_V) _ => ? [].
apply: then_ (solution_ok _ new_V.2 old_b.2) _ => theta [solved _ _].
apply: (then_ (Q :=
  fun det => forall D, det = Some D -> bounds_determinant D (\det (V (after past k))))).
  by case: ifP => // _; apply: then_ (determinant_ok _ new_V) _ => D bounds _ [<-].
move=> det bounds; set model := Model_ _ _ _.
have new : holds_model model (after past k) by split=> // _ [<-].
case: ifPn => [named|unnamed]; split=> //= j.
- by rewrite /model_at /= get_with_item; case: eqP => [<-|_] //; apply: each.
- by move=> i; rewrite !keys_with_item => /norP[_ ?] /norP[_ ?]; apply: alike.
rewrite /model_at /=; have [named|other] := boolP (j \in Py.keys (State_named s)).
  by rewrite (get_present _ (State_others s) named); apply: each.
by rewrite get_absent // (alike j k).
Qed.

Lemma reached_follows past s : reached settings past s -> follows past s.
Proof.
have returned call (P : State -> Prop) s' : call = Ok s' -> ensures call P -> P s' by move->.
elim=> {past s} [s|past s e s' _ so_far|past s k hint s' _ so_far] /returned; apply.
- exact: start_correct.
- by case: e => *;
    [apply: learn_correct|apply: scale_correct|apply: restore_correct|apply: reset_correct].
- exact: take_hint_correct.
Qed.
End Models.
