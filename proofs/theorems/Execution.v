(** How the theorems speak of Python values, and how their proofs run the translated code.

    [entries x] is the Python list that holds the column vector x, and [rows M] the list of
    lists that holds the matrix M. Every list of the right shape is one of these
    ([every_vector], [every_matrix]), so a theorem about [rows M] is about all such lists. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify.
From LinUCB Require Import Fraction Python.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Notation Ok := Py.Ok.

(** A natural number, or an index, stands for the Python int of the same value. *)
Coercion Z.of_nat : nat >-> Z.

Definition table A n (f : 'I_n -> A) : seq A := [seq f i | i <- enum 'I_n].
Definition entries n (x : 'cV[Fraction]_n) := table (fun i => x i 0).
Definition rows m n (M : 'M[Fraction]_(m, n)) := table (fun i => table (fun j => M i j)).

(** The call raises nothing, and its value satisfies P. *)
Definition returns A (call : Py.result A) (P : A -> Prop) : Prop :=
  if call is Ok value then P value else False.

(** If the call returns, its value satisfies P. *)
Definition ensures A (call : Py.result A) (P : A -> Prop) : Prop :=
  if call is Ok value then P value else True.

(** * Tables *)

Lemma size_table A n (f : 'I_n -> A) : size (table f) = n.
Proof. by rewrite size_map size_enum_ord. Qed.

Lemma nth_table A n (f : 'I_n -> A) default (i : 'I_n) : nth default (table f) i = f i.
Proof. by rewrite (nth_map i) ?size_enum_ord // nth_ord_enum. Qed.

Lemma eq_table A n (f g : 'I_n -> A) : f =1 g -> table f = table g.
Proof. by move=> same; apply: eq_map. Qed.

Lemma table_nth A (default : A) n l : size l = n -> table (fun i : 'I_n => nth default l i) = l.
Proof. by move=> <-; rewrite /table (map_comp (nth _ l)) val_enum_ord; apply: mkseq_nth. Qed.

Lemma table_cat A m n (f : 'I_(m + n) -> A) :
  table f = table (fun i => f (lshift n i)) ++ table (fun i => f (rshift m i)).
Proof.
have all_of k (g : 'I_k -> A) : table g = \big[cat/[::]]_i [:: g i].
  rewrite /table enumT [index_enum _]unlock.
  by elim: (Finite.enum _) => [|i l IH]; rewrite ?big_nil // big_cons -IH.
by rewrite !all_of big_split_ord.
Qed.

Lemma table1 A (f : 'I_1 -> A) : table f = [:: f 0].
Proof. by rewrite /table enum_ordSl enum_ord0. Qed.

Definition vector_of n (l : seq Fraction) : 'cV_n := \col_i l`_i.
Definition matrix_of m n (l : seq (seq Fraction)) : 'M_(m, n) := \matrix_(i, j) (nth [::] l i)`_j.

(** Every list of n Fractions holds a vector. *)
Theorem every_vector n l : size l = n -> entries (vector_of n l) = l.
Proof. by move=> long; rewrite -[RHS](table_nth 0 long); apply: eq_table => i; rewrite mxE. Qed.

(** Every list of m rows of n Fractions holds a matrix. *)
Theorem every_matrix m n l :
  size l = m -> all (fun row => size row == n) l -> rows (matrix_of m n l) = l.
Proof.
move=> tall /(all_nthP [::]) wide; rewrite -[RHS](table_nth [::] tall); apply: eq_table => i.
have /eqP long : size (nth [::] l i) == n by rewrite wide // tall.
by rewrite -[RHS](table_nth 0 long); apply: eq_table => j; rewrite mxE.
Qed.

(** * Python's operations, where they succeed *)

Lemma int_eq (i j : nat) : (Z.of_nat i == Z.of_nat j) = (i == j).
Proof. lia. Qed.
Lemma int_add (i j : nat) : Z.of_nat i + Z.of_nat j = (i + j)%N.
Proof. lia. Qed.
Lemma int_negative (i : nat) : (Z.of_nat i < 0) = false.
Proof. lia. Qed.

Lemma len_table A n (f : 'I_n -> A) : Py.len (table f) = n.
Proof. by rewrite /Py.len size_table. Qed.

Lemma item_nth A (default : A) l (i : nat) : (i < size l)%N -> Py.item l i = Ok (nth default l i).
Proof.
by move=> inside; rewrite /Py.item /Py.position !int_negative Nat2Z.id (nth_map default).
Qed.

Lemma item_table A n (f : 'I_n -> A) (i : 'I_n) : Py.item (table f) i = Ok (f i).
Proof. by rewrite (item_nth (f i)) ?size_table // nth_table. Qed.

Lemma item_left A m n (f : 'I_(m + n) -> A) (i : 'I_m) : Py.item (table f) i = Ok (f (lshift n i)).
Proof. exact: (item_table f (lshift n i)). Qed.

Lemma item_right A m n (f : 'I_(m + n) -> A) (i : 'I_n) :
  Py.item (table f) (Z.of_nat m + Z.of_nat i)%R = Ok (f (rshift m i)).
Proof. by rewrite int_add; apply: (item_table f (rshift m i)). Qed.

Lemma item_last A m (f : 'I_(m + 1) -> A) : Py.item (table f) m = Ok (f (rshift m 0)).
Proof. by rewrite -item_right addr0. Qed.

Lemma divide_ok x y : y != 0 -> Py.divide x y = Ok (x / y).
Proof. by rewrite /Py.divide => /negPf ->. Qed.

Lemma power_ok x (n : nat) : Py.power x n = Ok (x ^+ n).
Proof. by rewrite /Py.power int_negative Nat2Z.id. Qed.

Lemma real_Fraction (R : realFieldType) n : real (Py.Fraction n) = of_integer n :> R.
Proof. by rewrite real_ratio divr1. Qed.

Lemma Fraction_integer n : Py.Fraction n = of_integer n.
Proof.
apply: (fmorph_inj [rmorphism of @real [realFieldType of rat]]).
by rewrite rmorph_int /= real_Fraction.
Qed.

Lemma Fraction_nat (n : nat) : Py.Fraction n = n%:R.
Proof. by rewrite Fraction_integer /of_integer; have -> : int_of_Z n = n by lia. Qed.

Lemma floor_ge (n : Z) x : (n <= Py.floor x) = (Py.Fraction n <= x).
Proof.
rewrite -(@real_le [realFieldType of rat]) real_Fraction real_quotient.
rewrite ler_pdivl_mulr ?of_integer_gt0 // -of_integerM of_integer_le /Py.floor.
have : Z.lt 0 (denominator x) by [].
move: (numerator x) (denominator x) => top bottom positive.
have := Z.mul_div_le top bottom positive; have := Z.mul_succ_div_gt top bottom positive.
by move: (Z.div _ _) => quotient ? ?; apply/Z.leb_spec0/Z.leb_spec0; nia.
Qed.

Lemma isqrt_ok n : 0 <= n -> Py.isqrt n = Ok (Z.sqrt n).
Proof. by rewrite /Py.isqrt leNgt => /negPf ->. Qed.

Lemma sum_table n (f : 'I_n -> Fraction) : Py.sum (table f) 0 = \sum_i f i.
Proof. by rewrite /Py.sum foldl_idx big_map big_enum. Qed.

Lemma range_iota (a b : nat) : Py.range a b = map Z.of_nat (iota a (b - a)).
Proof.
rewrite /Py.range (_ : Z.to_nat _ = (b - a)%N); last by lia.
by rewrite -{3}[a]addn0 iotaDl -map_comp; apply: eq_map => i; apply: int_add.
Qed.

Lemma collect_map I J A (l : seq I) (h : I -> J) (f : J -> Py.result A) (g : I -> A) :
  (forall i, f (h i) = Ok (g i)) -> Py.collect (map h l) f = Ok (map g l).
Proof. by move=> each; elim: l => //= i l ->; rewrite each. Qed.

Lemma collect_table A (n : nat) f (g : 'I_n -> A) :
  (forall i : 'I_n, f (Z.of_nat i) = Ok (g i)) -> Py.collect (Py.range 0%py n) f = Ok (table g).
Proof. by rewrite (range_iota 0) subn0 -val_enum_ord -map_comp; apply: collect_map. Qed.

(** * Loops, by an invariant [I k state] that holds before the turn k *)

Lemma returns_bind A B (call : Py.result A) (rest : A -> Py.result B) Q P :
  returns call Q -> (forall x, Q x -> returns (rest x) P) -> returns (Py.bind call rest) P.
Proof. by case: call => //= x /[swap]; apply. Qed.

Lemma returns_weaken A (call : Py.result A) (Q P : A -> Prop) :
  returns call Q -> (forall x, Q x -> P x) -> returns call P.
Proof. by case: call => //= x /[swap]; apply. Qed.

Lemma returns_equal A (call : Py.result A) value : returns call (eq^~ value) -> call = Ok value.
Proof. by case: call => //= x ->. Qed.

Lemma returnsP A (call : Py.result A) P :
  returns call P -> exists2 value, call = Ok value & P value.
Proof. by case: call => // x; exists x. Qed.

Lemma loop S (I : nat -> S -> Prop) (a b : nat) state body :
  (a <= b)%N -> I a state ->
  (forall k s, (a <= k < b)%N -> I k s -> returns (body (Z.of_nat k) s) (I k.+1)) ->
  returns (Py.for_each (Py.range a b) state body) (I b).
Proof.
rewrite range_iota => /subnKC; move: (b - a)%N => n <- {b}.
elim: n a state => [|n IH] a state start turn /=; first by rewrite addn0.
apply: returns_bind (turn a _ _ start) _ => [|s next]; first by lia.
by rewrite -addSnnS; apply: IH => // k s' inside; apply: turn; lia.
Qed.

(** A loop over the indices that may return None, and then [stopped] must hold. *)
Lemma loop_or_none S (I : nat -> S -> Prop) (stopped : Prop) (n : nat) state body :
  let outcome k r := if r is Some s then I k s else stopped in
  I 0%N state ->
  (forall (k : 'I_n) s, I k s -> returns (body (Z.of_nat k) s) (outcome k.+1)) ->
  returns (Py.for_each_or_none (Py.range 0%py n) state body) (outcome n).
Proof.
move=> outcome + turn; rewrite (range_iota 0); move: (subnKC (leq0n n)); move: (n - 0)%N => m.
elim: m 0%N state => [|m IH] a state total start /=; first by rewrite -total addn0.
have inside : (a < n)%N by lia.
apply: returns_bind (turn (Ordinal inside) _ start) _ => -[s|] //.
by apply: IH; rewrite addSnnS.
Qed.

(** * Running straight-line code

    [step] replaces the next call in the goal by its value, which it finds from the lemmas
    above and from the theorems in the hint database [kernel]. [run] steps as far as it can. *)

Lemma bind_ok A B (call : Py.result A) (rest : A -> Py.result B) x y :
  call = Ok x -> rest x = Ok y -> Py.bind call rest = Ok y.
Proof. by move=> ->. Qed.

Lemma if_ok A (test : bool) (yes no : Py.result A) x y :
  yes = Ok x -> no = Ok y -> (if test then yes else no) = Ok (if test then x else y).
Proof. by case: test. Qed.

Create HintDb kernel discriminated.
#[export] Hint Resolve divide_ok power_ok isqrt_ok : kernel.

Ltac evaluate :=
  cbv beta zeta;
  lazymatch goal with
  | |- Ok _ = _ => reflexivity
  | |- Py.bind _ _ = _ => eapply bind_ok; [evaluate | evaluate]
  | |- (if _ then _ else _) = _ => eapply if_ok; evaluate
  | |- Py.collect _ _ = _ => rewrite ?len_table; eapply collect_table; intro; evaluate
  | |- Py.item _ _ = _ =>
      first [eapply item_table | eapply item_left | eapply item_right | eapply item_last
            | eapply (@item_nth Fraction 0); assumption]
  | |- _ => rewrite ?len_table; solve [eauto 3 with kernel nocore]
  end.

Ltac step :=
  cbv beta zeta;
  match goal with
  | |- context [Py.bind ?call _] =>
      let value := fresh in
      eassert (value : call = Ok _) by evaluate;
      rewrite value; clear value; cbn [Py.bind]
  end.

Ltac run := repeat step.

Global Opaque Py.position.
Arguments Py.item : simpl never.
Arguments Py.range : simpl never.
Arguments Z.of_nat : simpl never.
