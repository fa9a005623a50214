(** An instance of each theorem of algebra/. *)

From mathcomp Require Import all_ssreflect all_algebra reals.
From LinUCB Require Import Fraction RankOne Adjugate Definite Residual Determinant Convex Data.
From LinUCB Require Hybrid Perturbation.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(** * Over the reals: V = I + a a' + c c', with a = (1, 2) and c = (1, 1) *)

Definition a : 'cV[Reals]_2 := \col_i i.+1%:R.
Definition c : 'cV[Reals]_2 := const_mx 1.
Definition V := ridge_matrix 1 [:: a; c].

Example ridge_above_example := @ridge_above _ 2 1 [:: a; c].

Lemma V_above : above 1 V. Proof. exact: ridge_above. Qed.
Lemma V_definite : positive_definite V. Proof. exact: ridge_definite ltr01. Qed.
Lemma V_unit : V \in unitmx. Proof. exact: definite_unit V_definite. Qed.
Lemma divisor_nonzero : 1 + inner a (invmx V *m a) != 0.
Proof. by apply/lt0r_neq0/ltr_spaddl; [apply: ltr01 | apply: inverse_ge0 V_definite]. Qed.

Example determinant_lemma_example := @determinant_lemma _ 2 V a c V_unit.
Example sherman_morrison_example := @sherman_morrison _ 2 V a a V_unit divisor_nonzero.
Example inverse_from_adjugate_example :=
  @inverse_from_adjugate _ 2 V 4%:R V_unit (lt0r_neq0 (ltr0Sn _ 3)).

(** The guesses y = c and z = a are poor ones. *)
Example residual_identity_example := @residual_identity _ 2 V a c c a V_above.1 V_unit.
Example variance_from_residual_example := @variance_from_residual _ 2 1 V a c ltr01 V_above.
Example bilinear_from_residuals_example := @bilinear_from_residuals _ 2 1 V a c c a ltr01 V_above.
Example determinant_by_leading_block_example := @determinant_by_leading_block _ 1 1 V ltr01 V_above.

(** The midpoint of a and c scores no more than the better of the two. *)
Definition vertex (i : 'I_2) := if i == 0 then a else c.
Definition score x := inner c x + 1 * Num.sqrt (quadratic (invmx V) x).

Lemma halves_ge0 (i : 'I_2) : 0 <= 2%:R^-1 :> Reals.
Proof. by rewrite invr_ge0 ler0n. Qed.
Lemma halves_sum : \sum_(i < 2) 2%:R^-1 = 1 :> Reals.
Proof. by rewrite sumr_const card_ord -[LHS]mulr_natr mulVf ?pnatr_eq0. Qed.
Lemma below_better i : score (vertex i) <= Num.max (score a) (score c).
Proof. by rewrite /vertex le_maxr; case: ifP; rewrite lexx ?orbT. Qed.

Example vertices_suffice_example :=
  @vertices_suffice _ 2 2 V vertex _ V_definite halves_ge0 c 1 _ halves_sum ler01 below_better.

(** * Over the integers: M = 2 I, updated by 3 e e' with e = (1, 0) *)

Definition M : 'M[int]_2 := 2%:R%:M.
Definition e : 'cV[int]_2 := delta_mx 0 0.

Lemma M_regular : \det M != 0. Proof. by rewrite det_scalar. Qed.
Lemma updated_regular : \det (M + 3%:R *: (e *m e^T)) != 0.
Proof.
rewrite trmx_delta mul_delta_mx (expand_det_row _ 0) !big_ord_recl big_ord0.
by rewrite /cofactor !det_mx11 !mxE.
Qed.

Example adjugate_rescaled_example := @adjugate_rescaled 2 M 3%:R.
Example fraction_free_update_example :=
  @fraction_free_update 2 M 3%:R e (tr_scalar_mx _ _) M_regular updated_regular.

Lemma V_above_diagonal (x : 'cV_2) : \sum_i (x i 0 / 1) ^+ 2 <= quadratic V x.
Proof.
by under eq_bigr do rewrite divr1; have := V_above.2 x; rewrite mul1r innerE.
Qed.
Example residuals_by_diagonal_floor_example :=
  @Perturbation.residuals_by_diagonal_floor _ 2 V (fun _ => 1) a c
    (fun _ => ltr01) V_above.1 V_above_diagonal.

(** Two arms with two features each and two shared ones, after an update of each arm. *)
Example hybrid_is_the_block_model_example :=
  @Hybrid.hybrid_is_the_block_model _ 2 2 2 half erefl
    [:: Hybrid.Update 0 east slant two; Hybrid.Update 1 slant north half] 0 north slant.
