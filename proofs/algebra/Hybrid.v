(** Algorithm 2 of Li, Chu, Langford and Schapire (2010) is one ridge model in disguise.

    There are n arms, k shared features z, and d features x for each arm. The block model has
    the features (z, 0, ..., 0, x, 0, ..., 0), with x in the arm's own block. The algorithm keeps
    the Schur complement A0 of the arms' blocks. The paper has lambda = 1. *)

From mathcomp Require Import all_ssreflect all_algebra zify ring.
From LinUCB Require Import RankOne Definite.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Hybrid.
Variables (R : realFieldType) (k d n : nat) (lam : R).
Implicit Types (a : 'I_n) (z : 'cV[R]_k) (x : 'cV[R]_d).

Record update := Update { arm : 'I_n; shared : 'cV[R]_k; own : 'cV[R]_d; reward : R }.

(** * The algorithm *)

Record arm_sums := ArmSums { A : 'M[R]_d; B : 'M[R]_(d, k); b : 'cV[R]_d }.
Record hybrid := Hybrid { A0 : 'M[R]_k; b0 : 'cV[R]_k; arms : 'I_n -> arm_sums }.

Definition hybrid_start := Hybrid lam%:M 0 (fun _ => ArmSums lam%:M 0 0).

Definition hybrid_update (h : hybrid) (u : update) : hybrid :=
  let: Update a z x r := u in
  let old := arms h a in
  let new := ArmSums (A old + x *m x^T) (B old + x *m z^T) (b old + r *: x) in
  Hybrid (A0 h + (B old)^T *m invmx (A old) *m B old
               + (z *m z^T - (B new)^T *m invmx (A new) *m B new))
         (b0 h + (B old)^T *m invmx (A old) *m b old
               + (r *: z - (B new)^T *m invmx (A new) *m b new))
         (fun a' => if a' == a then new else arms h a').

Definition hybrid_predicted (h : hybrid) a z x : R :=
  let beta := invmx (A0 h) *m b0 h in
  let theta := invmx (A (arms h a)) *m (b (arms h a) - B (arms h a) *m beta) in
  inner z beta + inner x theta.

Definition hybrid_variance (h : hybrid) a z x : R :=
  let W0 := invmx (A0 h) in let W := invmx (A (arms h a)) in let B := B (arms h a) in
  inner z (W0 *m z) - 2%:R * inner z (W0 *m B^T *m W *m x)
  + inner x (W *m x) + inner x (W *m B *m W0 *m B^T *m W *m x).

(** * The block model *)

Local Notation N := (k + n * d)%N.

(** [placed m start *m v] has the m entries of v from [start] on, and zeros elsewhere. *)
Definition placed m start : 'M[R]_(N, m) := \matrix_(i, j) (i == start + j :> nat)%N%:R.
Definition block_features a z x : 'cV[R]_N := placed k 0 *m z + placed d (k + a * d) *m x.

Definition features_of (u : update) := block_features (arm u) (shared u) (own u).
Definition block_V updates := ridge_matrix lam (map features_of updates).
Definition block_b updates := \sum_(u <- updates) reward u *: features_of u.

(** * The proof *)

Let S := placed k 0.
Let P a := placed d (k + a * d).

Lemma placed_product m m' start start' : (start + m <= N)%N ->
  (placed m start)^T *m placed m' start' = \matrix_(i, j) (start + i == start' + j)%N%:R.
Proof.
move=> fits; apply/matrixP => i j; have inside : (start + i < N)%N by have := ltn_ord i; lia.
rewrite !mxE (bigD1 (Ordinal inside)) //= big1 => [|l]; first by rewrite !mxE eqxx mul1r addr0.
by rewrite !mxE -val_eqE => /negPf->; rewrite mul0r.
Qed.

Lemma SS : S^T *m S = 1%:M.
Proof. by rewrite placed_product ?leq_addr //; apply/matrixP => i j; rewrite !mxE. Qed.

Lemma SP a : S^T *m P a = 0.
Proof.
rewrite placed_product ?leq_addr //; apply/matrixP => i j; rewrite !mxE.
by case: eqP => //; have := ltn_ord i; lia.
Qed.

Lemma PS a : (P a)^T *m S = 0.
Proof. by rewrite -[S]trmxK -trmx_mul SP trmx0. Qed.

Lemma PP a a' : (P a)^T *m P a' = if a == a' then 1%:M else 0.
Proof.
rewrite placed_product; last by have := ltn_ord a; nia.
apply/matrixP => i j; case: (altP (a =P a')) => [->|]; rewrite !mxE ?eqn_add2l // -val_eqE /=.
by move=> differ; case: eqP => //; have := ltn_ord i; have := ltn_ord j; nia.
Qed.

Lemma shared_part a z x : S^T *m block_features a z x = z.
Proof. by rewrite mulmxDr !mulmxA SS SP mul1mx mul0mx addr0. Qed.

Lemma own_part a' a z x : (P a')^T *m block_features a z x = if a' == a then x else 0.
Proof. by rewrite mulmxDr !mulmxA PS PP mul0mx add0r; case: eqP; rewrite ?mul1mx ?mul0mx. Qed.

Lemma inner_features a z x w :
  inner (block_features a z x) w = inner z (S^T *m w) + inner x ((P a)^T *m w).
Proof. by rewrite innerDl /inner !trmx_mul !mulmxA. Qed.

Let gain (m : arm_sums) := (B m)^T *m invmx (A m).

(** The block rows of V and of b, in the algorithm's terms. *)
Record agrees (h : hybrid) (V : 'M[R]_N) (c : 'cV[R]_N) : Prop := Agrees {
  A_is_ridge : forall a, exists xs, A (arms h a) = ridge_matrix lam xs;
  own_rows : forall a, (P a)^T *m V = B (arms h a) *m S^T + A (arms h a) *m (P a)^T;
  shared_rows : S^T *m V =
    (A0 h + \sum_a gain (arms h a) *m B (arms h a)) *m S^T + \sum_a (B (arms h a))^T *m (P a)^T;
  own_entries : forall a, (P a)^T *m c = b (arms h a);
  shared_entries : S^T *m c = b0 h + \sum_a gain (arms h a) *m b (arms h a) }.

Lemma sum_changed (M : zmodType) (f : 'I_n -> arm_sums -> M) old new a :
  \sum_a' f a' (if a' == a then new else old a') = \sum_a' f a' (old a') + (f a new - f a (old a)).
Proof.
rewrite (bigD1 a) // [in RHS](bigD1 a) //= eqxx [RHS]addrC addrA subrK; congr (_ + _).
by apply: eq_bigr => a' /negPf->.
Qed.

Lemma hybrid_agrees updates :
  agrees (foldl hybrid_update hybrid_start updates) (block_V updates) (block_b updates).
Proof.
elim/last_ind: updates => [|updates [a z x r]].
  rewrite /block_V /block_b ridge_nil big_nil; split=> [a|a||a|] /=; rewrite ?mulmx0 //.
  - by exists [::]; rewrite ridge_nil.
  - by rewrite mul0mx add0r scalar_mxC.
  - by rewrite !big1 ?addr0 ?scalar_mxC // => a _; rewrite ?trmx0 ?mul0mx.
  - by rewrite big1 ?addr0.
rewrite foldl_rcons /block_V /block_b map_rcons ridge_rcons -cats1 big_cat big_seq1 /features_of /=.
move: (foldl _ _ _) (ridge_matrix _ _) (\sum_(_ <- _) _) =>
  h V c [ridges own_V shared_V own_c shared_c].
have transposed :
  (block_features a z x)^T = z^T *m S^T + x^T *m (P a)^T by rewrite linearD /= !trmx_mul.
have moved (M : zmodType) (p old q new sum : M) :
  p + old + (q - new) + (sum + (new - old)) = p + sum + q.
  by rewrite addrACA (addrA _ new) subrK (addrAC p) addrACA subrr addr0.
split=> [a'|a'||a'|] /=.
- case: eqP => // _; have [xs ->] := ridges a.
  by exists (rcons xs x); rewrite ridge_rcons.
- rewrite mulmxDr own_V mulmxA own_part; case: eqP => [->|_] /=; last by rewrite mul0mx addr0.
  by rewrite transposed mulmxDr !mulmxDl !mulmxA addrACA.
- rewrite (sum_changed (fun _ m => gain m *m B m)) (sum_changed
    (fun a m => (B m)^T *m (P a)^T)) moved /=.
  rewrite mulmxDr shared_V mulmxA shared_part transposed mulmxDr addrACA !mulmxA -mulmxDl -mulmxBl.
  by rewrite [(_ + _)^T]linearD /= [_ + _ - _]addrC addKr trmx_mul trmxK.
- by rewrite mulmxDr own_c -scalemxAr own_part; case: eqP => [->|_]; rewrite ?scaler0 ?addr0.
- by rewrite (sum_changed (fun _ m => gain m *m b m)) moved mulmxDr shared_c -scalemxAr shared_part.
Qed.

Hypothesis lam_gt0 : 0 < lam.

(** Block elimination, for any right-hand side. *)
Lemma eliminated h V c m (w : 'M_(N, m)) : agrees h V c ->
  A0 h *m (S^T *m w) = S^T *m (V *m w) - \sum_a gain (arms h a) *m ((P a)^T *m (V *m w)) /\
  forall a, (P a)^T *m w
    = invmx (A (arms h a)) *m ((P a)^T *m (V *m w) - B (arms h a) *m (S^T *m w)).
Proof.
case=> ridges own_V shared_V _ _.
have unit a : A (arms h a) \in unitmx by have [xs ->] := ridges a; apply: ridge_unit.
split=> [|a]; last by rewrite (mulmxA _ V) own_V mulmxDl -!mulmxA addrC addKr mulKmx.
apply/eqP; rewrite eq_sym subr_eq (mulmxA _ V) shared_V !mulmxDl -!addrA -mulmxA; apply/eqP.
congr (_ + _); rewrite !mulmx_suml -big_split; apply: eq_bigr => a _ /=.
by rewrite (mulmxA _ V) own_V mulmxDl mulmxDr !mulmxA /gain mulmxKV.
Qed.

(** After any updates, algorithm 2 has the block model's predicted reward and variance, and so its
    score, for each arm and any features. *)
Theorem hybrid_is_the_block_model updates a z x :
  let h := foldl hybrid_update hybrid_start updates in
  let W := invmx (block_V updates) in let v := block_features a z x in
  hybrid_predicted h a z x = inner v (W *m block_b updates) /\
    hybrid_variance h a z x = inner v (W *m v).
Proof.
move=> h W v; have agreed := hybrid_agrees updates; rewrite -/h in agreed; clearbody h.
have V_unit : block_V updates \in unitmx by apply: ridge_unit.
have solved m (c : 'M_(N, m)) := eliminated (W *m c) agreed.
have [+ _] := solved _ S; rewrite mulKVmx // SS big1 ?subr0 => [inverse|a' _];
  last by rewrite PS mulmx0.
have [A0_unit _] := mulmx1_unit inverse; split.
  have [] := solved _ (block_b updates); rewrite mulKVmx // (shared_entries agreed).
  under [X in _ - X]eq_bigr do rewrite (own_entries agreed).
  rewrite addrK inner_features => /(canRL (mulKmx A0_unit)) beta ->.
  by rewrite beta (own_entries agreed).
have [] := solved _ v; rewrite mulKVmx // shared_part (bigD1 a) //= big1 => [|a' /negPf differ];
  last first.
  by rewrite own_part differ mulmx0.
rewrite addr0 inner_features => /(canRL (mulKmx A0_unit)) beta ->; rewrite beta own_part eqxx.
have W0_symmetric : (invmx (A0 h))^T = invmx (A0 h).
  rewrite (left_inverse (mulmx1C inverse)) !trmx_mul trmxK trmx_inv mulmxA.
  by rewrite (ridge_above lam _).1.
have W_symmetric : (invmx (A (arms h a)))^T = invmx (A (arms h a)).
  by have [xs ->] := A_is_ridge agreed a; rewrite trmx_inv (ridge_above lam _).1.
rewrite /hybrid_variance /gain; cbv zeta.
move: (invmx (A0 h)) (invmx (A _)) (B _) W0_symmetric W_symmetric =>
  W0 Wa Ba W0_symmetric W_symmetric.
have innerBr m (p q r : 'cV[R]_m) : inner p (q - r) = inner p q - inner p r.
  by rewrite innerC innerBl !(innerC p).
have cross : inner x (Wa *m Ba *m W0 *m z) = inner z (W0 *m Ba^T *m Wa *m x).
  by rewrite innerC /inner !trmx_mul W0_symmetric W_symmetric !mulmxA.
rewrite !mulmxBr !innerBr !mulmxA cross.
by move: (inner z _) (inner z _) (inner x _) (inner x _) => p q r s; ring.
Qed.
End Hybrid.
