(** kernel/ranges.py. Each operation on ranges encloses that operation on real numbers. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify ring reals exp.
From LinUCB Require Import Fraction Python Execution Inequalities Logarithm Calls Spec.
From LinUCB.kernel Require Import ranges.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Ranges.
Context {R : realType}.
Implicit Types (x y : R) (r s : Range) (k U : Z).
Local Notation number := (number R).

Definition within x r := #(Range_low r) <= x /\ x <= #(Range_high r).

Lemma within_eq x y r : within x r -> x = y -> within y r.
Proof. by move=> + <-. Qed.

Lemma over_ok x r k : within x r -> ensures (ranges.over r k) (fun s => 0 < k /\ within (x / #k) s).
Proof.
case=> low high; apply: guard => ?; have k_gt0 : 0 < k by lia.
compute_calls; split=> //; have [+ _] := @of_div R (Range_low r) _ k_gt0.
have [+ _] := @of_div R (- Range_high r) _ k_gt0; rewrite /within /= !ofE.
have : 0 < (#k)^-1 :> R by rewrite invr_gt0 of_gt0.
nra.
Qed.

Lemma times_ok x r k : within x r -> 0 <= k -> ensures (times r k) (within (#k * x)).
Proof. by case=> low high /(@of_ge0 R); rewrite /= /within /= !ofE; nra. Qed.

Lemma scaled_ok q U : ensures (scaled q U) (within (#U * number q)).
Proof.
apply: then_ (@over_ok #(U * Ratio_top q) _ _ _) _ => // r [_].
by rewrite ofM -mulrA.
Qed.

Lemma plus_ok x y r s : within x r -> within y s -> ensures (plus r s) (within (x + y)).
Proof. by rewrite /= /within /= !ofE; lra. Qed.

Lemma minus_ok x y r s : within x r -> within y s -> ensures (minus r s) (within (x - y)).
Proof. by rewrite /= /within /= !ofE; lra. Qed.

Lemma magnitude_ok x r : within x r -> ensures (magnitude r) (within `|x|).
Proof.
case=> low high; rewrite /= /within /= !ofE !le_maxl le_maxr normr_ge0 andbT.
by case: (ger0P x) => sign; (split; first by apply/andP; lra); apply/orP; [right|left]; lra.
Qed.

Lemma product_ok x y r s : within x r -> within y s -> 0 <= x -> 0 <= y ->
  ensures (product r s) (within (x * y)).
Proof.
move=> [r_low r_high] [s_low s_high] x_ge0 y_ge0; rewrite /= /within /= !ofE.
by split; rewrite ler_pmul // ?le_maxr ?lexx ?orbT // le_maxl ?r_low ?s_low.
Qed.

Lemma at_least_ok x r k : within x r -> ensures (at_least r k) (within (Num.max x #k)).
Proof.
by case=> low high; rewrite /= /within /= !ofE !le_maxl !le_maxr low high lexx !orbT.
Qed.

Lemma sqrt_max0 x : Num.sqrt (Num.max x 0) = Num.sqrt x.
Proof. by case: leP => // /ler0_sqrtr->; rewrite sqrtr0. Qed.

Lemma sqrt_scaled c x : 0 <= c -> Num.sqrt (c * c * x) = c * Num.sqrt x.
Proof. by move=> c_ge0; rewrite -expr2 sqrtrM ?sqr_ge0 // sqrtr_sqr ger0_norm. Qed.

Lemma sqrt_square k : 0 <= k -> #k = Num.sqrt #(k * k) :> R.
Proof. by move=> k_ge0; rewrite ofM -expr2 sqrtr_sqr ger0_norm ?of_ge0. Qed.

Lemma root_ok x r : within x r -> ensures (ranges.root r) (within (Num.sqrt x)).
Proof.
case=> low high; rewrite /ranges.root; case: ifP => [small|large].
  by rewrite ler0_sqrtr //; apply: le_trans high _; rewrite -of0 of_le; lia.
rewrite !isqrt_ok; try lia.
rewrite /= /within /=; set m := Z.max _ _; set n := (_ - _)%R.
have := Z.sqrt_spec m; have := Z.sqrt_nonneg m; have := Z.sqrt_spec n; have := Z.sqrt_nonneg n.
cbv zeta; move: (Z.sqrt m) (Z.sqrt n) => p q ? ? ? ?; split; rewrite sqrt_square; try lia.
  rewrite -(sqrt_max0 x) ler_wsqrtr // (@le_trans _ _ #m) //; first by rewrite of_le; lia.
  by rewrite !ofE le_maxl !le_maxr low lexx orbT.
by rewrite ler_wsqrtr // (le_trans high) // of_le; lia.
Qed.

Lemma ln_le_tangent y : 0 < y -> ln y <= y - 1.
Proof.
move=> y_gt0; have [y_ge1|y_lt1] := leP 1 y.
  by rewrite -{1}(subrK 1 y) addrC le_ln1Dx // subr_ge0.
have /(ln_between 1)/andP[+ _] : 1 <= y^-1 by rewrite invf_ge1 // ltW.
by rewrite ln_seriesS ln_series0 add0r divr1 expr1 invrK lnV //; lra.
Qed.

Lemma logarithm_ok x r U roots : within (#U * x) r -> 0 < U ->
  ensures (logarithm r U roots) (within (#U * ln x)).
Proof.
move=> inside U_gt0; have U_pos := @of_gt0 R _ U_gt0; rewrite /logarithm range_table.
pose I (_ : nat) := fun '(power, s) =>
  exists y, [/\ 0 <= power, 0 < y -> ln x = #power * ln y & within (#U * y) s].
apply: then_ (@table_loop _ _ I _ _ _ _ _ _) _; first by exists x; rewrite of1 mul1r.
  move=> k [power s] [y [power_ge0 same holds]].
  apply: then_ (times_ok holds (ltW U_gt0)) _ => ? /root_ok/then_; apply=> s'.
  rewrite mulrA sqrt_scaled ?(ltW U_pos) //; exists (Num.sqrt y); split=> //; first by lia.
  rewrite sqrtr_gt0 => y_gt0; rewrite same // ofD -{1}(sqr_sqrtr (ltW y_gt0)) lnX ?sqrtr_gt0 //.
  by rewrite mulr2n; lra.
move=> [power s] [y [power_ge0 same [low high]]]; apply: guard => ?.
have low_gt0 : 0 < Range_low s by lia.
have low_pos := @of_gt0 R _ low_gt0; have y_gt0 : 0 < y by nra.
compute_call; apply: then_ (@times_ok (#U * ln y) _ _ _ power_ge0) _; last first.
  by move=> ?; rewrite same // mulrCA.
have [+ _] := @of_div R (- U * U) _ low_gt0; rewrite /within /= !ofE => rounded.
have := ln_le_tangent y_gt0; have := @ln_le_tangent y^-1; rewrite invr_gt0 lnV // => /(_ y_gt0).
have : y^-1 <= #U / #(Range_low s) by rewrite ler_pdivl_mulr // mulrC ler_pdivr_mulr.
nra.
Qed.

Lemma difference_ok p q :
  ensures (difference p q) (fun z => 0 < Ratio_bottom z /\ number z = number p - number q).
Proof.
apply: guard => positive; split; first by rewrite /=; nia.
by rewrite /Spec.number /= !ofE; field; rewrite !of_neq0 //; lia.
Qed.

Lemma are_one_point_ok x y r s : within x r -> within y s ->
  ensures (are_one_point r s) (fun yes => yes -> x = y).
Proof.
by rewrite /within => + + /and3P[/eqP r_point /eqP s_point /eqP same];
  rewrite -r_point -s_point same; lra.
Qed.
End Ranges.
