(** How the proofs about the judge run its code. A call may raise, so they use [ensures]. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify.
From LinUCB Require Import Fraction Python Execution.
From LinUCB.kernel Require Import sums.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(** * Ints as real numbers *)

Reserved Notation "# n" (at level 2, format "# n").

Section Integers.
Context {R : realFieldType}.
Implicit Types m n : Z.
Local Notation "# n" := (@of_integer R n).

Lemma of0 : #0%py = 0. Proof. by []. Qed.
Lemma of1 : #1%py = 1. Proof. by []. Qed.
Lemma of2 : #2%py = 2%:R. Proof. by []. Qed.
Lemma ofD m n : #(m + n) = #m + #n. Proof. exact: of_integerD. Qed.
Lemma ofM m n : #(m * n) = #m * #n. Proof. exact: of_integerM. Qed.
Lemma ofN n : #(- n) = - #n. Proof. by rewrite /of_integer -rmorphN; congr (_%:~R); lia. Qed.
Lemma of_le m n : (#m <= #n) = (m <= n). Proof. exact: of_integer_le. Qed.
Lemma of_lt m n : (#m < #n) = (m < n). Proof. by rewrite !ltNge of_le. Qed.
Lemma of_max m n : #(Z.max m n) = Num.max #m #n.
Proof. by rewrite maxEle of_le; case: ifP => ?; congr of_integer; lia. Qed.
Lemma of_min m n : #(Z.min m n) = Num.min #m #n.
Proof. by rewrite minEle of_le; case: ifP => ?; congr of_integer; lia. Qed.
Lemma of_abs n : #(Z.abs n) = `|#n|.
Proof. by rewrite -maxrN -ofN -of_max; congr of_integer; lia. Qed.
Lemma of_nat (n : nat) : #n = n%:R.
Proof. by rewrite /of_integer; have -> : int_of_Z n = n by lia. Qed.
Lemma of_sum k (f : 'I_k -> Z) : #(\sum_i f i) = \sum_i #(f i).
Proof. exact: (big_morph _ ofD of0). Qed.
Lemma of_gt0 n : 0 < n -> 0 < #n. Proof. by rewrite -of_lt. Qed.
Lemma of_ge0 n : 0 <= n -> 0 <= #n. Proof. by rewrite -of_le. Qed.
Lemma of_neq0 n : 0 < n -> #n != 0. Proof. by move/of_gt0/lt0r_neq0. Qed.

Lemma of_div m n : 0 < n -> #(Z.div m n) <= #m / #n /\ #m / #n <= #(Z.div m n) + 1.
Proof.
move=> positive; rewrite ler_pdivl_mulr ?ler_pdivr_mulr ?of_gt0 // -of1 -ofD -!ofM !of_le.
by have := Z.mul_div_le m n; have := Z.mul_succ_div_gt m n; move: (Z.div m n) => q; nia.
Qed.
End Integers.

Notation "# n" := (of_integer n) : ring_scope.

(** Opaque, so that rewriting never looks inside. *)
Global Opaque of_integer.
Definition ofE := (@ofD, @ofN, @ofM, @of_max, @of_min, @of_abs, @of0, @of1, @of2).

(** * Calls *)

Lemma then_ A B (call : Py.result A) (rest : A -> Py.result B) Q P :
  ensures call Q -> (forall x, Q x -> ensures (rest x) P) -> ensures (Py.bind call rest) P.
Proof. by case: call => //= x /[swap]; apply. Qed.

Lemma weaken A (call : Py.result A) (Q P : A -> Prop) :
  ensures call Q -> (forall x, Q x -> P x) -> ensures call P.
Proof. by case: call => //= x /[swap]; apply. Qed.

Lemma for_all A I (call : Py.result A) (P : I -> A -> Prop) :
  (forall i, ensures call (P i)) -> ensures call (fun x => forall i, P i x).
Proof. by case: call. Qed.

Lemma provided A (H : Prop) (call : Py.result A) (P : A -> Prop) :
  (H -> ensures call P) -> ensures call (fun x => H -> P x).
Proof. by case: call. Qed.

Lemma whatever A B (call : Py.result A) (rest : A -> Py.result B) P :
  (forall x, ensures (rest x) P) -> ensures (Py.bind call rest) P.
Proof. by case: call => //= x; apply. Qed.

Lemma evaluated A B (call : Py.result A) (rest : A -> Py.result B) x P :
  call = Ok x -> ensures (rest x) P -> ensures (Py.bind call rest) P.
Proof. by move->. Qed.

Lemma guard A (bad : bool) (rest : Py.result A) P :
  (~~ bad -> ensures rest P) -> ensures (if bad then Py.Raise else rest) P.
Proof. by case: bad => //; apply. Qed.

Lemma ok A (x : A) (P : A -> Prop) : P x -> ensures (Ok x) P.
Proof. by []. Qed.

Lemma floor_divide_ok m n : 0 < n -> Py.floor_divide m n = Ok (Z.div m n).
Proof. by move=> positive; rewrite /Py.floor_divide gt_eqF. Qed.

(** * Lists *)

Local Transparent Py.position.

Lemma item_ok A (default : A) l i : 0 <= i ->
  ensures (Py.item l i) (fun x => (Z.to_nat i < size l)%N /\ x = nth default l (Z.to_nat i)).
Proof.
rewrite leNgt /Py.item /Py.position => /negPf nonneg; rewrite !nonneg.
by case: ltnP => [inside|outside]; [rewrite (nth_map default) | rewrite nth_default ?size_map].
Qed.

Lemma prefix_take A (l : seq A) i : 0 <= i -> Py.prefix l i = take (Z.to_nat i) l.
Proof. by rewrite leNgt /Py.prefix /Py.position => /negPf->. Qed.

Lemma mem_range n j : (j \in Py.range 0%py n) = (0 <= j < n).
Proof.
apply/mapP/idP => [[i]|inside]; first by rewrite mem_iota; lia.
by exists (Z.to_nat j); rewrite ?mem_iota; lia.
Qed.

Lemma collect_pure I A (l : seq I) (f : I -> A) : Py.collect l (fun i => Ok (f i)) = Ok (map f l).
Proof. by elim: l => //= i l ->. Qed.

Lemma keep_pure I (l : seq I) (f : pred I) : Py.keep l (fun i => Ok (f i)) = Ok (filter f l).
Proof. by elim: l => //= i l ->. Qed.

Lemma any_pure I (l : seq I) (f : pred I) : Py.any l (fun i => Ok (f i)) = Ok (has f l).
Proof. by elim: l => //= i l ->; case: (f i). Qed.

Lemma keep_ok (I : eqType) (l : seq I) test (f : pred I) :
  {in l, forall i, ensures (test i) (eq^~ (f i))} -> ensures (Py.keep l test) (eq^~ (filter f l)).
Proof.
elim: l => //= i l IH each; apply: then_ (each i (mem_head _ _)) _ => _ ->.
by apply: then_ (IH _) _ => [j inside|_ ->] //; apply: each; rewrite inE inside orbT.
Qed.

Lemma any_ok I (l : seq I) test (f : pred I) :
  (forall i, ensures (test i) (eq^~ (f i))) -> ensures (Py.any l test) (eq^~ (has f l)).
Proof. by move=> each; elim: l => //= i l IH; apply: then_ (each i) _ => _ ->; case: (f i). Qed.

Lemma least_ok l : ensures (Py.least l) (fun least => {in l, forall x, least <= x}).
Proof.
case: l => //= y l; elim: l y => [|z l IH] y x /=; first by rewrite inE => /eqP->.
have := IH (Z.min y z) _ (mem_head _ _); rewrite !inE => below /or3P[/eqP|/eqP|inside]; try lia.
by apply: IH; rewrite inE inside orbT.
Qed.

(** [[f(x, y) for x, y in zip(l, m)]] *)
Lemma collect_zip (A : eqType) B C (Q : A -> C -> Prop) (l : seq A) (m : seq B) f :
  size m = size l -> (forall x y, x \in l -> ensures (f (x, y)) (Q x)) ->
  ensures (Py.collect (zip l m) f) (fun values =>
    size values = size l /\ forall x z i, (i < size l)%N -> Q (nth x l i) (nth z values i)).
Proof.
elim: l m => [|x l IH] [|y m] //= [same] each.
apply: then_ (each x y (mem_head _ _)) _ => z first; apply: then_ (IH _ same _) _.
  by move=> x' y' inside; apply: each; rewrite inE inside orbT.
by move=> values [/= -> rest]; split=> // x' z' [|i] //=; apply: rest.
Qed.

(** * Lists of a known length, as tables *)

Lemma is_table A n (l : seq A) : size l = n -> exists f : 'I_n -> A, l = table f.
Proof.
case: l => [|x l] long; last by exists (fun i : 'I_n => nth x (x :: l) i); rewrite table_nth.
have f : 'I_n -> A by rewrite -long => -[].
by exists f; apply/esym/size0nil; rewrite size_table.
Qed.

Lemma map_table A B n (f : 'I_n -> A) (g : A -> B) : map g (table f) = table (fun i => g (f i)).
Proof. by rewrite -map_comp. Qed.

Lemma zip_table A B n (f : 'I_n -> A) (g : 'I_n -> B) :
  zip (table f) (table g) = table (fun i => (f i, g i)).
Proof. exact: zip_map. Qed.

Lemma range_table n : Py.range 0%py n = table (fun i : 'I_(Z.to_nat n) => Z.of_nat i).
Proof.
rewrite /Py.range Z.sub_0_r /mkseq -val_enum_ord -map_comp.
by apply: eq_map => i; apply: add0r.
Qed.

Lemma range_nat (n : nat) : Py.range 0%py n = table (fun i : 'I_n => Z.of_nat i).
Proof. by rewrite range_table Nat2Z.id. Qed.

Lemma mem_table (A : eqType) n (f : 'I_n -> A) i : f i \in table f.
Proof. by rewrite map_f ?mem_enum. Qed.

Lemma prefix_table A n k (f : 'I_n -> A) (fits : (k <= n)%N) :
  Py.prefix (table f) k = table (fun i => f (widen_ord fits i)).
Proof.
rewrite prefix_take ?Nat2Z.id; last by lia.
have /is_table[g same] : size (take k (table f)) = k by rewrite size_takel ?size_table.
rewrite same; apply: eq_table => i; rewrite -(nth_table g (g i)) -same nth_take //.
exact: (nth_table f _ (widen_ord fits i)).
Qed.

Lemma total_sum l : Py.total l = \sum_(x <- l) x.
Proof. by rewrite /Py.total foldl_idx. Qed.

Lemma total_table n (f : 'I_n -> Z) : Py.total (table f) = \sum_i f i.
Proof. by rewrite total_sum big_map big_enum. Qed.

Lemma products_table n (f g : 'I_n -> Z) :
  Py.products (table f) (table g) = table (fun i => f i * g i).
Proof. by rewrite /Py.products zip_table map_table. Qed.

Lemma dot_table n (f g : 'I_n -> Z) : dot (table f) (table g) = Ok (\sum_i f i * g i).
Proof. by rewrite /dot products_table total_table. Qed.

Lemma one_norm_table n (f : 'I_n -> Z) : one_norm (table f) = Ok (\sum_i Z.abs (f i)).
Proof. by rewrite /one_norm map_table total_table. Qed.

Lemma collect_over A B n (f : 'I_n -> A) body (g : 'I_n -> B) :
  (forall i, body (f i) = Ok (g i)) -> Py.collect (table f) body = Ok (table g).
Proof. exact: collect_map. Qed.

(** A loop over a table, by an invariant [I k state] that holds before the turn k. *)
Lemma table_loop A S (I : nat -> S -> Prop) n (f : 'I_n -> A) state body :
  I 0%N state -> (forall (k : 'I_n) s, I k s -> ensures (body (f k) s) (I k.+1)) ->
  ensures (Py.for_each (table f) state body) (I n).
Proof.
move=> start turn; suff from (l : seq 'I_n) a m s : map val l = iota a m -> I a s ->
    ensures (Py.for_each (map f l) s body) (I (a + m)%N) by apply: from (val_enum_ord n) start.
elim: l a m s => [|k l IH] a [|m] s //=; first by rewrite addn0.
by case=> <- later /turn/then_; apply=> s'; rewrite -addSnnS; apply: IH.
Qed.

(** [compute_call] replaces the next call by its value. It must be one that cannot raise. *)
Ltac value :=
  cbv beta zeta; cbn [fst snd];
  lazymatch goal with
  | |- Ok _ = _ => reflexivity
  | |- Py.bind _ _ = _ => eapply bind_ok; [value | value]
  | |- (if _ then _ else _) = _ => eapply if_ok; value
  | |- Py.collect _ _ = _ =>
      rewrite ?len_table ?range_nat ?range_table ?zip_table; eapply collect_over; intro; value
  | |- Py.item _ _ = _ => eapply item_table
  | |- Py.floor_divide _ _ = _ => eapply floor_divide_ok; first [assumption | lia]
  | |- dot _ _ = _ => first [eapply dot_table | reflexivity]
  | |- one_norm _ = _ => eapply one_norm_table
  end.

Ltac compute_call := cbv beta zeta; eapply evaluated; [value | cbv beta zeta].
Ltac compute_calls := repeat compute_call.
