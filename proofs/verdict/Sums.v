(** kernel/sums.py. The ints of a [Sums] stay within their stated errors of the real V and b. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify ring reals.
From LinUCB Require Import Fraction Python Execution RankOne Definite Inequalities Perturbation.
From LinUCB Require Import Calls Spec.
From LinUCB.kernel Require Import state.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma check_vector_ok d a n : Z.to_nat n = d ->
  ensures (check_vector a n) (fun _ => exists2 f :
    'I_d -> Z, Vector_entries a = table f & 0 < Vector_unit a).
Proof.
move=> same; apply: guard; rewrite /Py.len => fits.
have /is_table[f ->] : size (Vector_entries a) = d by lia.
by exists f => //; lia.
Qed.

Lemma len_is A n (f : 'I_n -> A) : Z.to_nat (Py.len (table f)) = n.
Proof. by rewrite len_table Nat2Z.id. Qed.

Section Near.
Context {R : realType} {d : nat}.
Implicit Types (M N : 'M[R]_d) (c : 'cV[R]_d) (m : 'I_d -> 'I_d -> Z) (f : 'I_d -> Z) (e k : Z).

Definition ints f : 'cV[R]_d := \col_i #(f i).

Definition near_matrix m e (floor : Z) M :=
  [/\ 0 <= e, forall i j, `|M i j - #(m i j)| <= #e & above #floor M].
Definition near_vector f e c := 0 <= e /\ forall i, `|c i 0 - #(f i)| <= #e.

(** What the docstrings of [Matrix] and [Sums] say. M and c are multiplied by their units. *)
Definition holds_matrix (V : sums.Matrix) M := exists2 m,
  Matrix_rows V = table (fun i => table (m i)) & near_matrix m (Matrix_error V) (Matrix_floor V) M.
Definition holds_vector l e c := exists2 f, l = table f & near_vector f e c.
Definition holds_V V M := 0 < Matrix_unit V /\ holds_matrix V (#(Matrix_unit V) *: M).
Definition holds_b b e c :=
  0 < Vector_unit b /\ holds_vector (Vector_entries b) e (#(Vector_unit b) *: c).

Lemma near_ints f : near_vector f 0%py (ints f).
Proof. by split=> // i; rewrite mxE subrr normr0 of0. Qed.

Lemma near_scaled (x y z : R) k e :
  0 <= k -> `|x - y| <= #e -> `|#k * x + z - (#k * y + z)| <= #(k * e).
Proof.
move=> /(@of_ge0 R) k_ge0; rewrite ofM !ler_norml => /andP[low high]; apply/andP; nra.
Qed.

Lemma near_matrix_update m e floor M k N floor' m' M' :
  near_matrix m e floor M -> 0 <= k -> above #floor' N ->
  M' = #k *: M + N -> (forall i j, #(m' i j) = #k * #(m i j) + N i j) ->
  near_matrix m' (k * e) (k * floor + floor') M'.
Proof.
move=> [e_ge0 near bounded] k_ge0 added -> entries; split=> [|i j|]; first by nia.
  by rewrite entries !mxE near_scaled.
by rewrite !ofE; apply: above_add added; apply: above_scale bounded; apply: of_ge0.
Qed.

Lemma near_vector_update f e c k (g : 'cV_d) f' c' :
  near_vector f e c -> 0 <= k -> c' = #k *: c + g -> (forall i, #(f' i) = #k * #(f i) + g i 0) ->
  near_vector f' (k * e) c'.
Proof.
move=> [e_ge0 near] k_ge0 -> entries; split=> [|i]; first by nia.
by rewrite entries !mxE near_scaled.
Qed.

(** Both denominators, over their greatest common divisor. *)
Lemma common_unit (p q : Z) (g := Z.gcd p q) : 0 < p -> 0 < q ->
  [/\ 0 < g, 0 < Z.div q g & #(Z.div p g) = #(Z.div q g) * #p / #q :> R].
Proof.
move=> p_gt0 q_gt0; have [p' p_is] := Z.gcd_divide_l p q; have [q' q_is] := Z.gcd_divide_r p q.
have g_ge0 := Z.gcd_nonneg p q; rewrite -/g in p_is q_is g_ge0; clearbody g.
have g_gt0 : 0 < g by case: g g_ge0 p_is {q_is}; lia.
have q'_gt0 : 0 < q' by nia.
rewrite p_is q_is !Z.div_mul; try lia.
by split=> //; rewrite !of_integerM; field; rewrite !of_neq0.
Qed.

(** * Rounding *)

Lemma near_rounded (x : R) (v e old new : Z) : 0 < old -> 0 < new -> `|#old * x - #v| <= #e ->
  `|#new * x - #(Z.div (v * new) old)| <= #(Z.div (e * new) old + 2%py).
Proof.
move=> old_gt0 new_gt0; have [] := @of_div R (v * new) _ old_gt0.
have [_] := @of_div R (e * new) _ old_gt0; rewrite !ofE -!mulrA.
have -> : #new * x = #old * x * (#new / #old) by field; rewrite of_neq0.
have : 0 < #new / #old :> R by rewrite divr_gt0 ?of_gt0.
move: (#new / #old) (#old * x) => ratio y ? ? ? ?.
by rewrite !ler_norml => /andP[low high]; apply/andP; nra.
Qed.

Lemma rounded_error e (old new : Z) :
  0 <= e -> 0 < old -> 0 < new -> 0 <= Z.div (e * new) old + 2%py.
Proof. by have := Z.div_pos (e * new) old; move: (Z.div _ _) => q; nia. Qed.

Lemma rounded_V m e floor (old new : Z) M :
  0 < old -> 0 < new -> near_matrix m e floor (#old *: M) ->
  holds_V (Matrix_ (table (fun i => table (fun j => Z.div (m i j * new) old))) new
                   (Z.div (e * new) old + 2%py) (Z.div (floor * new) old)) M.
Proof.
move=> old_gt0 new_gt0 [e_ge0 near bounded]; split=> //; eexists; first by reflexivity.
split=> [|i j|] /=; first exact: rounded_error.
  by have := near i j; rewrite !mxE; apply: near_rounded.
have /above_unscale := bounded; move/(_ (of_gt0 old_gt0))/(above_scale (ltW (of_gt0 new_gt0))).
by apply: above_weaken; have [+ _] := @of_div R (floor * new) _ old_gt0; rewrite ofM; lra.
Qed.

Lemma rounded_b f e (old new : Z) c : 0 < old -> 0 < new -> near_vector f e (#old *: c) ->
  holds_b (Vector_ (table (fun i => Z.div (f i * new) old)) new) (Z.div (e * new) old + 2%py) c.
Proof.
move=> old_gt0 new_gt0 [e_ge0 near]; split=> //; eexists; first by reflexivity.
split=> [|i] /=; first exact: rounded_error.
by have := near i; rewrite !mxE; apply: near_rounded.
Qed.

Lemma shorter_unit_ok unit size bits : 0 < unit -> ensures (shorter_unit unit size bits) (> 0).
Proof.
move=> unit_gt0; rewrite /shorter_unit /Py.shift_left; cbv zeta; case: ifP => // _.
case: ifP => // nonneg; rewrite /= Z.shiftl_1_l; apply/Z.ltb_lt/Z.pow_pos_nonneg; lia.
Qed.

(** * A floor from a factor *)

Lemma padded_products n (x y : seq Z) : (size x <= n)%N ->
  Py.total (Py.products x y) = \sum_(i < n) x`_i * y`_i.
Proof.
rewrite total_sum; elim: x n y => [|u x IH] n [|v y] fits; rewrite /Py.products /= ?big_nil.
- by rewrite big1 // => i _; rewrite nth_nil mul0r.
- by rewrite big1 // => i _; rewrite nth_nil mul0r.
- by rewrite big1 // => i _; rewrite nth_nil mulr0.
- by case: n fits => // n fits; rewrite big_cons big_ord_recl (IH n).
Qed.

Lemma above_products (F : 'I_d -> seq Z) :
  above (0 : R) (\matrix_(i, j) #(Py.total (Py.products (F i) (F j)))).
Proof.
pose n := (\max_i size (F i))%N; have :=
  above_gram (\matrix_(i < d, k < n) #((F i)`_k) : 'M[R]_(d, n)).
congr above; apply/matrixP => i j; rewrite !mxE (@padded_products n) ?of_sum;
  last exact: leq_bigmax.
by apply: eq_bigr => k _; rewrite !mxE ofM.
Qed.

Lemma with_floor_ok V M F k : holds_V V M ->
  ensures (with_floor V F k) (fun V' =>
    [/\ holds_V V' M, Matrix_unit V' = Matrix_unit V & Matrix_error V' = Matrix_error V]).
Proof.
case: V => rows unit e floor [/= unit_gt0 [m /= -> [e_ge0 near bounded]]].
rewrite /with_floor; cbn [Matrix_rows Matrix_unit Matrix_error Matrix_floor]; apply: guard.
rewrite len_table /Py.len => fits; have k_gt0 : 0 < k by lia.
have /is_table[G ->] : size F = d by lia.
compute_calls; apply: then_ (least_ok _) _ => least discs; compute_call.
split=> //; split=> //; exists m => //; split=> //=; rewrite of_max; case: leP => // _.
have gram := above_products G; set N := \matrix_(i, j) _ in gram.
set U := #unit *: M in near bounded *; have k_pos := @of_gt0 R _ k_gt0.
have rest : above (#least - d%:R * (#k * #e)) (#k *: U - N).
  apply: (gershgorin_near (A := \matrix_(i, j) (#k * #(m i j) - N i j))) => [|i j|i].
  - by rewrite linearB linearZ /= bounded.1 gram.1.
  - by rewrite -ofM; have := near_scaled (- N i j) (ltW k_gt0) (near i j); rewrite !mxE.
  have := discs _ (mem_table _ i); rewrite -(of_le (R := R)) !ofE of_sum !mxE.
  by congr (_ <= _ - _); apply: eq_bigr => j _; rewrite !mxE !ofE.
have := above_add rest gram; rewrite subrK => /(above_unscale k_pos); apply: above_weaken.
have [+ _] := @of_div R least _ k_gt0; rewrite !ofE of_nat addr0 mulrBl (mulrC #k) -!mulrA.
by rewrite divff ?of_neq0 //; lra.
Qed.
End Near.

Ltac open_records :=
  cbn [Sums_V Sums_b Sums_b_error Vector_entries Vector_unit];
  cbn [Matrix_rows Matrix_unit Matrix_error Matrix_floor].

Section Events.
Context {R : realType} {settings : Settings}.
Local Notation d := (dimension settings).
Local Notation number := (number R).
Local Notation vector := (vector R settings).
Local Notation Ridge := (Ridge R settings).

Definition holds (s : Sums) (m : ridge R settings) :=
  holds_V (Sums_V s) (V m) /\ holds_b (Sums_b s) (Sums_b_error s) (b m).

Lemma vector_table a f : Vector_entries a = table f -> vector a = (#(Vector_unit a))^-1 *: ints f.
Proof. by move=> same; apply/colP => i; rewrite !mxE same nth_table mulrC. Qed.

Lemma untrained_ok : ensures (untrained (Settings_d settings) (Settings_lam settings))
  (fun s => 0 < Ratio_top (Settings_lam settings) /\ 0 < Ratio_bottom (Settings_lam settings) /\
            holds s (untrained_ridge R settings)).
Proof.
apply: guard => positive; have bottom_gt0 : 0 < Ratio_bottom (Settings_lam settings) by lia.
compute_calls; split; first by lia.
split=> //; split; split=> //; (eexists; first by reflexivity); last first.
  by split=> // i; rewrite !mxE /= !ofE mulr0 subrr normr0.
rewrite /= scale_scalar_mx /lambda /Spec.number mulrC divfK ?of_neq0 //.
split=> // [i j|]; last exact: above_scalar.
by rewrite mxE int_eq -val_eqE /=; case: eqP; rewrite ?of0 subrr normr0.
Qed.

Lemma restored_ok rows unit c : ensures (restored (Settings_d settings) rows unit c)
  (holds^~ (Ridge (Spec.matrix R settings rows unit) (vector c))).
Proof.
apply: then_ (@check_vector_ok d _ _ erefl) _ => ? [f entries c_unit]; cbv zeta.
case: ifP => // unit_gt0; case: ifP => // tall; rewrite any_pure; cbn [Py.bind].
apply: guard => /hasPn wide; have {}unit_gt0 : 0 < unit by lia.
pose m (i j : 'I_d) := (nth [::] rows i)`_j.
have rows_are : rows = table (fun i => table (m i)).
  have long : size rows = d by move: tall; rewrite /Py.len /dimension; lia.
  rewrite -[LHS](table_nth [::] long); apply: eq_table => i; rewrite table_nth //.
  have /(mem_nth [::])/wide : (i < size rows)%N by rewrite long.
  by rewrite /Py.len /dimension; move: (size _) => n; lia.
have scaled : #unit *: Spec.matrix R settings rows unit = \matrix_(i, j) #(m i j).
  by apply/matrixP => i j; rewrite !mxE mulrC divfK ?of_neq0.
move: (Spec.matrix _ _ _ _) scaled => M scaled; rewrite rows_are; clearbody m.
compute_call; apply: guard => /negPn/eqP transposed; compute_call.
split; split=> //=; last first.
  by rewrite (vector_table entries) scalerKV ?of_neq0 //; exists f => //; apply: near_ints.
exists m => //; rewrite scaled; split=> //= [i j|]; first by rewrite mxE subrr normr0 of0.
apply: gershgorin => [|i].
  apply/matrixP => i j; move/(congr1 (fun l => (nth [::] l i)`_j)): transposed.
  by rewrite !mxE !nth_table => ->.
rewrite disc_sum total_table ofN of_sum (bigD1 i) //= of_sum.
have -> : \sum_j `|(\matrix_(i, j) #(m i j)) i j| = \sum_j #(Z.abs (m i j)) :> R.
  by apply: eq_bigr => j _; rewrite mxE of_abs.
have : 0 <= \sum_(k | k != i) #(\sum_j Z.abs (m k j)) :> R.
  by apply: sumr_ge0 => k _; rewrite of_sum sumr_ge0 // => j _; rewrite of_abs.
by case: (ger0P (_ i i)); lra.
Qed.

Lemma learned_ok s m a X w : holds s m -> ensures (learned s a X w)
  (holds^~ (Ridge (V m + number w *: (vector a *m (vector a)^T))
                  (b m + (number w * number X) *: vector a))).
Proof.
case: s => -[rows p e floor] [l q] e' [[/= p_gt0 [v /= -> near_V]] [/= q_gt0 [f /= -> near_b]]].
apply: then_ (check_vector_ok a (len_is f)) _ => ? [g entries u_gt0]; apply: guard => positive.
have X_gt0 : 0 < Ratio_bottom X by lia.
have w_gt0 : 0 < Ratio_bottom w by lia.
rewrite (vector_table entries) entries; move: (Vector_unit a) u_gt0 => u u_gt0.
open_records.
have [|g_gt0 k_gt0 c_is] := @common_unit R p (Ratio_bottom w * u * u) p_gt0; first by nia.
have [|g'_gt0 k'_gt0 c'_is] :=
  @common_unit R q (Ratio_bottom w * Ratio_bottom X * u) q_gt0; first by nia.
compute_calls; move: (Z.div p _) (Z.div q _) c_is c'_is => c c'.
move: (Z.div _ _) (Z.div (_ * Ratio_bottom X * _) _) k_gt0 k'_gt0 => k k' k_gt0 k'_gt0 c_is c'_is.
split; (split; first exact: mulr_gt0); (eexists; first by reflexivity); rewrite /=.
  apply: (near_matrix_update (N :=
    #(Ratio_top w * c) *: (ints g *m (ints g)^T)) near_V (ltW k_gt0)).
  - move: (above_outer #(Ratio_top w * c) (ints g : 'cV[R]_d)); congr above.
    rewrite of_min of0 of_sum innerE mulr_sumr; congr Num.min.
    by apply: eq_bigr => i _; rewrite !mxE !ofE mulrA.
  - apply/matrixP => i j; rewrite !(mxE, big_ord1) !ofE c_is !ofE /Spec.number.
    by move: (V m i j) => x; field; rewrite !of_neq0.
  - by move=> i j; rewrite !(mxE, big_ord1) !ofE; lra.
apply: (near_vector_update (g := #(Ratio_top w * Ratio_top X * c') *: ints g) near_b (ltW k'_gt0)).
  apply/colP => i; rewrite !mxE !ofE c'_is !ofE /Spec.number.
  by move: (b m i 0) => x; field; rewrite !of_neq0.
by move=> i; rewrite !mxE !ofE.
Qed.

Lemma discounted_ok s m gamma rest : holds s m -> ensures (discounted s gamma rest) (fun s' =>
  0 < Ratio_bottom gamma /\
  holds s' (Ridge (number gamma *: V m + (number rest)%:M) (number gamma *: b m))).
Proof.
case: s => -[rows p e floor] [l q] e' [[/= p_gt0 [v /= -> near_V]] [/= q_gt0 [f /= -> near_b]]].
apply: guard => positive; have top_gt0 : 0 < Ratio_top gamma by lia.
have bottom_gt0 : 0 < Ratio_bottom gamma by lia.
have rest_gt0 : 0 < Ratio_bottom rest by lia.
open_records.
have [g_gt0 k_gt0 c_is] := @common_unit R _ _ (mulr_gt0 bottom_gt0 p_gt0) rest_gt0.
rewrite len_table range_nat; compute_calls.
move: (Z.div (_ * p) _) (Z.div (Ratio_bottom rest) _) k_gt0 c_is => c k k_gt0 c_is.
split=> //; split; (split; first by rewrite /= !mulr_gt0); (eexists; first by reflexivity);
  rewrite /=.
  apply: (near_matrix_update near_V (ltW (mulr_gt0 top_gt0 k_gt0)) (above_scalar _ _)).
    apply/matrixP => i j; rewrite !mxE !ofE c_is !ofE /Spec.number.
    by move: (V m i j) => x; case: (i == j); rewrite ?mulr1n ?mulr0n; field; rewrite !of_neq0.
  by move=> i j; rewrite mxE int_eq -val_eqE /=; case: eqP => _; rewrite !ofE ?addr0.
apply: (near_vector_update (g := 0) near_b (ltW top_gt0)).
  by apply/colP => i; rewrite !mxE !ofE /Spec.number; move: (b m i 0) => x; field; rewrite !of_neq0.
by move=> i; rewrite !mxE !ofE addr0.
Qed.

Lemma shortened_ok s m bits : holds s m -> ensures (shortened s bits) (holds^~ m).
Proof.
case: s => -[rows p e floor] [l q] e' [old_V old_b].
have [/= p_gt0 [v /= ? near_V]] := old_V; have [/= q_gt0 [f /= ? near_b]] := old_b; subst rows l.
do 2 apply: whatever => ?; apply: then_ (shorter_unit_ok _ _ p_gt0) _ => p' p'_gt0; cbv zeta.
open_records.
have new_V := rounded_V p_gt0 p'_gt0 near_V.
by case: ifP => _; compute_calls; apply: then_ (shorter_unit_ok _ _ q_gt0) _ => q' q'_gt0;
  have new_b := rounded_b q_gt0 q'_gt0 near_b; case: ifP => _; compute_calls; split.
Qed.
End Events.
