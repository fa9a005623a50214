(** kernel/residuals.py. Whatever is guessed, the enclosures hold the real values. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify ring reals.
From LinUCB Require Import Fraction Python Execution RankOne Definite Determinant Residual.
From LinUCB Require Import Inequalities Perturbation Calls Spec Ranges Sums.
From LinUCB.kernel Require Import residuals.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Residuals.
Context {R : realType} {d : nat}.
Implicit Types (M : 'M[R]_d) (a c : 'cV[R]_d).

(** What the docstring of [Solution] says, for the true M and c. e is the error of M's ints. *)
Inductive solves (e : Z) M c : Solution -> Prop :=
| Solves f c_error y unit r y_norm r_norm (residual := #unit *: c - M *m ints y) :
    0 < unit -> near_vector f c_error c -> #y_norm = norm1 (ints y : 'cV[R]_d) ->
    (forall i, `|residual i 0 - #(r i)| <= #e * #y_norm + #c_error * #unit) ->
    norm1 residual <= #r_norm ->
    solves e M c (Solution_ (table f) c_error (table y) unit (table r) y_norm r_norm).

Lemma solution_ok V M l c_error c guess : holds_matrix V M -> holds_vector l c_error c ->
  ensures (solution V l c_error guess) (fun x =>
    [/\ solves (Matrix_error V) M c x,
      Solution_c_error x = c_error & Solution_unit x = Vector_unit guess]).
Proof.
move=> [m rows [e_ge0 near _]] [f -> near_c]; rewrite /solution rows.
apply: then_ (check_vector_ok guess (len_is _)) _ => ? [y -> u_gt0]; apply: guard => _.
compute_calls; split=> //; move: (Vector_unit guess) (Matrix_error V) u_gt0 near => u e u_gt0 near.
have y_norm : #(\sum_i Z.abs (y i)) = norm1 (ints y) :> R.
  by rewrite of_sum; apply: eq_bigr => i _; rewrite mxE of_abs.
set r := fun i => u * f i - _; pose bound : R := #e * norm1 (ints y) + #c_error * #u.
have close i : `|(#u *: c - M *m ints y) i 0 - #(r i)| <= bound.
  have := sum_near (ints y) (near i); have := near_c.2 i; have := @of_gt0 R _ u_gt0.
  rewrite /r /bound products_table total_table !ofE of_sum !mxE.
  have -> : \sum_j #(m i j * y j) = \sum_j #(m i j) * ints y j 0 :> R.
    by apply: eq_bigr => j _; rewrite mxE ofM.
  by rewrite !ler_norml => ? /andP[? ?] /andP[? ?]; apply/andP; nra.
constructor; rewrite // ?ofE ?y_norm // len_table of_nat of_sum -/bound.
rewrite mulr_natl -[d in bound *+ d]card_ord -sumr_const -big_split; apply: ler_sum => i _ /=.
by have := ler_sub_dist ((#u *: c - M *m ints y) i 0) #(r i); have := close i; rewrite of_abs; lra.
Qed.

Lemma form_ok V M a c x z : holds_matrix V M ->
  solves (Matrix_error V) M a x -> Solution_c_error x = 0%py -> solves (Matrix_error V) M c z ->
  ensures (residuals.form V x z) (fun range => positive_definite M /\
    within (#(Solution_unit x) * #(Solution_unit z) * inner a (invmx M *m c)) range).
Proof.
move=> [_ _ [_ _ bounded]] [fa a_error y u r y_norm r_norm residual u_gt0 _ y_is near_r r_le] exact.
case=> f c_error y' u' r' y'_norm r'_norm residual' u'_gt0 [_ near_c] y'_is _ r'_le.
rewrite /= in exact; apply: guard => ?; have floor_gt0 : 0 < Matrix_floor V by lia.
have floor_pos := @of_gt0 R _ floor_gt0; have definite := above_definite floor_pos bounded.
cbn [Solution_c Solution_c_error Solution_y Solution_unit Solution_r Solution_y_norm
  Solution_r_norm].
compute_calls; split=> //.
have := residual_identity (#u *: a) (#u' *: c) (ints y) (ints y') bounded.1
  (definite_unit definite).
rewrite -/residual -/residual' -scalemxAr innerZl !innerZr => identity.
have guesses := residuals_by_norm1 residual residual' floor_pos bounded.
have norms : norm1 residual * norm1 residual' / #(Matrix_floor V)
  <= #r_norm * #r'_norm / #(Matrix_floor V).
  by rewrite ler_pmul2r ?invr_gt0 // ler_pmul ?norm1_ge0.
have [rounded _] := @of_div R (- r_norm * r'_norm) _ floor_gt0.
have first_term : `|inner (ints y) c - #(\sum_i y i * f i)| <= #c_error * #y_norm.
  rewrite y_is innerC innerE of_sum; move: (sum_near (ints y) near_c); congr (`|_ - _| <= _).
  by apply: eq_bigr => i _; rewrite mxE ofM mulrC.
have second_term : `|inner residual (ints y') - #(\sum_i r i * y' i)|
                   <= (#(Matrix_error V) * #y_norm + #a_error * #u) * #y'_norm.
  rewrite y'_is innerE of_sum; move: (sum_near (ints y') near_r); congr (`|_ - _| <= _).
  by apply: eq_bigr => i _; rewrite mxE ofM.
have u'_pos := @of_gt0 R _ u'_gt0; move/(ler_wpmul2l (ltW u'_pos)): first_term.
rewrite -{1}(gtr0_norm u'_pos) -normrM; move: rounded guesses second_term;
  rewrite exact /within /= !ofE.
by rewrite !ler_norml => ? /andP[? ?] /andP[? ?] /andP[? ?]; lra.
Qed.
End Residuals.

Section Pivots.
Context {R : realType}.

Definition corner (f : nat -> nat -> R) k : 'M_k := \matrix_(i, j) f i j.

Lemma is_corner d (M : 'M[R]_d) : exists f, M = corner f d.
Proof.
case: d M => [|d] M; first by exists (fun _ _ => 0); apply/matrixP => -[].
by exists (fun i j => M (inord i) (inord j)); apply/matrixP => i j; rewrite mxE !inord_val.
Qed.

Lemma leading_corner f k : leading (corner f k.+1) = corner f k.
Proof. by apply/matrixP => i j; rewrite !mxE !lift_max. Qed.

Lemma above_corner c f k d : (k <= d)%N -> above c (corner f d) -> above c (corner f k).
Proof.
move/subnK <-; elim: (d - k)%N => // n IH.
by rewrite addSn => /leading_above; rewrite leading_corner.
Qed.

Definition bounds_determinant (D : Determinant) (x : R) :=
  number R (Determinant_low D) <= x /\ x <= number R (Determinant_high D).

Lemma determinant_ok d V (M : 'M[R]_d) guesses : holds_V V M ->
  ensures (residuals.determinant V guesses) (bounds_determinant^~ (\det M)).
Proof.
have [f corners] := is_corner (#(Matrix_unit V) *: M).
move=> [unit_gt0 [m rows]]; rewrite corners => -[e_ge0 near bounded].
apply: guard; rewrite rows len_table /Py.len => fits; have /is_table[g ->] :
  size guesses = d by lia.
have unit_pos := @of_gt0 R _ unit_gt0; pose D k := \det (corner f k) / #(Matrix_unit V) ^+ k.
pose I k := fun '(least, most, top) =>
  [/\ 0 < least, 0 < top, 0 < D k & #least * D k <= #top /\ #top <= #most * D k].
rewrite range_nat zip_table; apply: then_ (@table_loop _ _ I _ _ _ _ _ _) _; last first.
- move=> [[least most] top] [/(@of_gt0 R) least_gt0 /(@of_gt0 R) top_gt0].
  have -> : D d = \det M by rewrite /D -corners detZ [LHS]mulrC mulKf // expf_neq0 ?of_neq0.
  move=> det_gt0 [low high]; have most_gt0 : 0 < #most :> R by nra.
  by split; rewrite /Spec.number /= ?ler_pdivr_mulr ?ler_pdivl_mulr // mulrC.
- move=> k [[least most] top] [least_gt0 top_gt0 D_gt0 [low high]]; cbv zeta; cbn [fst snd].
  have inside := ltn_ord k; have block_above := above_corner inside bounded.
  rewrite (int_add k 1) addn1 (prefix_table _ inside); compute_calls; set block := Matrix_ _ _ _ _.
  have block_holds : holds_matrix block (corner f k.+1).
    exists (fun i j => m (widen_ord inside i) (widen_ord inside j)).
      by apply: eq_table => i; rewrite (prefix_table _ inside).
    by split=> // i j; have := near (widen_ord inside i) (widen_ord inside j); rewrite !mxE.
  apply: then_ (solution_ok (c := delta_mx ord_max 0) _ block_holds _) _.
    eexists; first by reflexivity.
    split=> // i; rewrite mxE int_eq eqxx andbT -val_eqE /=.
    by case: eqP; rewrite !ofE subrr normr0.
  move=> x [solved exact <-]; have u_gt0 : 0 < Solution_unit x by case: solved.
  have [floor_gt0|?] := ltP 0 (Matrix_floor V); last by rewrite /residuals.form ifT //=; lia.
  apply: then_ (form_ok block_holds solved exact solved) _ => pivot [_].
  have [_] := determinant_by_leading_block (of_gt0 floor_gt0) block_above.
  have /andP[det_gt0 _] := hadamard (of_gt0 floor_gt0) block_above.
  rewrite leading_corner /quadratic => <- [below above]; apply: guard => ?.
  have pivot_gt0 : 0 < Range_low pivot by lia.
  have next_gt0 : 0 < D k.+1 by rewrite divr_gt0 ?exprn_gt0.
  split; rewrite ?(mulr_gt0 (mulr_gt0 _ _)) // !ofE.
  set t := _ * (_ / _) in below above.
  have step : t * (#(Matrix_unit V) * D k.+1) = #(Solution_unit x) * #(Solution_unit x) * D k.
    rewrite /t /D exprS; move: (\det (corner f k)) (\det _) det_gt0 => y z z_gt0.
    by move: (_ ^+ k) (exprn_gt0 k unit_pos) => power ?; field; rewrite !lt0r_neq0.
  have := mulr_gt0 unit_pos next_gt0; have u_pos := @of_gt0 R _ u_gt0; move=> scale_gt0.
  have least_pos := @of_gt0 R _ least_gt0; have top_pos := @of_gt0 R _ top_gt0.
  have most_pos : 0 < #most :> R by clear step below above; nra.
  have := ler_wpmul2l (ltW (mulr_gt0 least_pos scale_gt0)) below.
  have := ler_wpmul2l (ltW (mulr_gt0 most_pos scale_gt0)) above.
  have := ler_wpmul2l (ltW (mulr_gt0 u_pos u_pos)) low.
  have := ler_wpmul2l (ltW (mulr_gt0 u_pos u_pos)) high.
  have := congr1 ( *%R #least) step; have := congr1 ( *%R #most) step; lra.
by rewrite /I /D det_mx00 expr0 divr1 !of1 !mulr1; split; rewrite ?ltr01.
Qed.
End Pivots.
