(** Bounds for a matrix that is known only to within an error in each entry. *)

From mathcomp Require Import all_ssreflect all_algebra ring.
From LinUCB Require Import RankOne Definite Residual Inequalities.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Perturbation.
Variables (R : rcfType) (d : nat).
Implicit Types (A M N : 'M[R]_d) (a r s x y : 'cV[R]_d) (c e k : R).

(** * One-norms *)

Definition norm1 x : R := \sum_i `|x i 0|.

Lemma norm1_ge0 x : 0 <= norm1 x.
Proof. exact: sumr_ge0. Qed.

Lemma sum_near (f g : 'I_d -> R) x e : (forall i, `|f i - g i| <= e) ->
  `|\sum_i f i * x i 0 - \sum_i g i * x i 0| <= e * norm1 x.
Proof.
move=> near; rewrite -sumrB mulr_sumr; apply: le_trans (ler_norm_sum _ _ _) _.
by apply: ler_sum => i _; rewrite -mulrBl normrM ler_wpmul2r.
Qed.

Lemma length_le_norm1 x : Num.sqrt (inner x x) <= norm1 x.
Proof.
rewrite -(ger0_norm (norm1_ge0 x)) -sqrtr_sqr ler_wsqrtr // innerE expr2 mulr_suml.
apply: ler_sum => i _; apply: le_trans (ler_norm _) _; rewrite normrM ler_wpmul2l //.
by rewrite /norm1 (bigD1 i) //= ler_addl sumr_ge0.
Qed.

Lemma residuals_by_norm1 c M r s : 0 < c -> above c M ->
  `|inner r (invmx M *m s)| <= norm1 r * norm1 s / c.
Proof.
move=> c_gt0 bounded; apply: le_trans (residual_cross_bound r s c_gt0 bounded) _.
by rewrite ler_pmul2r ?invr_gt0 // ler_pmul ?sqrtr_ge0 ?length_le_norm1.
Qed.

(** If V >= diag(1 / omega_i^2), then |r' W s| <= sum(|r_i| omega_i) sum(|s_i| omega_i). *)
Theorem residuals_by_diagonal_floor M (omega : 'I_d -> R) r s : (forall i, 0 < omega i) ->
  M^T = M -> (forall x, \sum_i (x i 0 / omega i) ^+ 2 <= quadratic M x) ->
  `|inner r (invmx M *m s)| <= (\sum_i `|r i 0| * omega i) * (\sum_i `|s i 0| * omega i).
Proof.
move=> positive symmetric bound; pose D := diag_mx (\row_i omega i).
have D_symmetric : D^T = D by apply: tr_diag_mx.
have entry x i : (D *m x) i 0 = omega i * x i 0 by rewrite mul_diag_mx !mxE.
have norm x : norm1 (D *m x) = \sum_i `|x i 0| * omega i.
  by apply: eq_bigr => i _; rewrite entry normrM gtr0_norm // mulrC.
have scaled : above 1 (D *m M *m D).
  split=> [|x]; first by rewrite !trmx_mul D_symmetric symmetric mulmxA.
  rewrite mul1r /quadratic -!mulmxA -inner_symmetric //; apply: le_trans (bound _).
  by rewrite innerE; apply: ler_sum => i _; rewrite entry (mulrC (omega i)) mulfK ?lt0r_neq0.
have := residuals_by_norm1 (D *m r) (D *m s) ltr01 scaled; rewrite divr1 !norm inner_symmetric //.
have unit := definite_unit (above_definite ltr01 scaled).
move: (unit); rewrite !unitmx_mul => /andP[/andP[D_unit M_unit] _].
congr (`|inner r _| <= _); apply: (canRL (mulKmx M_unit)); apply: (can_inj (mulKmx D_unit)).
by rewrite (mulmxA D M) (mulmxA _ D) mulKVmx.
Qed.

(** * Lower bounds on the eigenvalues *)

Lemma above_weaken c c' M : c' <= c -> above c M -> above c' M.
Proof.
move=> less [symmetric bound]; split=> // x; apply: le_trans (bound x).
by rewrite ler_wpmul2r ?inner_ge0.
Qed.

Lemma above_add c c' M N : above c M -> above c' N -> above (c + c') (M + N).
Proof.
move=> [M_symmetric M_bound] [N_symmetric N_bound].
split=> [|x]; first by rewrite linearD /= M_symmetric N_symmetric.
by rewrite /quadratic mulmxDl innerDr mulrDl ler_add ?M_bound ?N_bound.
Qed.

Lemma above_scale k c M : 0 <= k -> above c M -> above (k * c) (k *: M).
Proof.
move=> k_ge0 [symmetric bound]; split=> [|x]; first by rewrite linearZ /= symmetric.
by rewrite /quadratic -scalemxAl innerZr -mulrA ler_wpmul2l ?bound.
Qed.

Lemma above_unscale k c M : 0 < k -> above c (k *: M) -> above (c / k) M.
Proof.
move=> k_gt0 /(@above_scale k^-1); rewrite scalerK ?lt0r_neq0 // mulrC; apply.
by rewrite invr_ge0 ltW.
Qed.

Lemma above_scalar c : above c (c%:M : 'M_d).
Proof. by split=> [|x]; rewrite ?tr_scalar_mx // /quadratic mul_scalar_mx innerZr. Qed.

Lemma above_gram n (F : 'M[R]_(d, n)) : above 0 (F *m F^T).
Proof.
split=> [|x]; first by rewrite trmx_mul trmxK.
by have := inner_ge0 (F^T *m x); rewrite mul0r /quadratic /inner trmx_mul trmxK !mulmxA.
Qed.

(** A negative weight lowers no eigenvalue by more than its term's one eigenvalue. *)
Lemma above_outer c a : above (Num.min (c * inner a a) 0) (c *: (a *m a^T)).
Proof.
have [c_ge0|c_lt0] := leP 0 c.
  by apply: above_weaken (above_scale c_ge0 (above_gram a)); rewrite mulr0 le_minl lexx orbT.
apply: (@above_weaken (c * inner a a)); first by rewrite le_minl lexx.
split=> [|x]; first by rewrite linearZ /= trmx_mul trmxK.
have := cauchy_schwarz x a (above_definite ltr01 (above_scalar 1)).
rewrite /quadratic invmx1 !mul1mx -scalemxAl outer_times !innerZr (innerC a x); nra.
Qed.

(** * Gershgorin's bound *)

(** The sum of row i of these is the left end of Gershgorin's disc i. *)
Definition disc_term M i j := if i == j then M i j else - `|M i j|.

Lemma disc_sum M i : \sum_j disc_term M i j = M i i + `|M i i| - \sum_j `|M i j|.
Proof.
rewrite (bigD1 i) // [in RHS](bigD1 i) //= {1}/disc_term eqxx opprD addrA addrK -sumrN.
by congr (_ + _); apply: eq_bigr => j; rewrite /disc_term eq_sym => /negPf->.
Qed.

Lemma gershgorin c M : M^T = M -> (forall i, c <= \sum_j disc_term M i j) -> above c M.
Proof.
move=> symmetric discs; split=> // x; pose t i j := disc_term M i j * x i 0 ^+ 2.
have by_rows : c * inner x x <= \sum_i \sum_j t i j.
  by rewrite innerE mulr_sumr; apply: ler_sum => i _; rewrite -mulr_suml ler_wpmul2r ?sqr_ge0.
suff : \sum_i \sum_j t i j + \sum_i \sum_j t i j <= 2%:R * quadratic M x by lra.
rewrite {2}exchange_big -big_split /quadratic innerE mulr_sumr; apply: ler_sum => i _ /=.
rewrite -big_split mxE !mulr_sumr; apply: ler_sum => j _ /=.
rewrite /t /disc_term (eq_sym j) -[in M j i]symmetric mxE; case: eqP => [->|_]; first by lra.
have := sqr_ge0 (x i 0 + x j 0); have := sqr_ge0 (x i 0 - x j 0).
by case: (ger0P (M i j)); nra.
Qed.

Lemma gershgorin_near c e A M : M^T = M -> (forall i j, `|M i j - A i j| <= e) ->
  (forall i, c <= A i i + `|A i i| - \sum_j `|A i j|) -> above (c - d%:R * e) M.
Proof.
move=> symmetric near discs; apply: gershgorin => // i.
apply: le_trans (ler_sub (discs i) (lexx _)) _.
rewrite -disc_sum mulr_natl -[d in e *+ d]card_ord -sumr_const -sumrB; apply: ler_sum => j _.
have := near i j; rewrite /disc_term; case: eqP => _; first by rewrite ler_norml => /andP[]; lra.
by have := ler_sub_dist (M i j) (A i j); lra.
Qed.
End Perturbation.
