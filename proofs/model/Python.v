(** What the kernel's subset of Python means. This file is trusted, with the translator.

    A call ends in [Ok value] if Python returns that value, and in [Raise] if Python raises an
    exception. Memory is taken to be endless.

    [+], [-], [*] and the comparisons are mathcomp's, on [Z] and on [Fraction]. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ.
From LinUCB Require Import Fraction.
Set Implicit Arguments.

(** [3%py] is the Python int 3. *)
Delimit Scope Z_scope with py.

Module Py.
Local Open Scope ring_scope.

Notation int := Z (only parsing).
Notation fraction := Fraction (only parsing).
Notation list := seq (only parsing).
Notation optional := option (only parsing).
Notation boolean := bool (only parsing).
Notation pair := prod (only parsing).

Variant result (A : Type) := Ok (value : A) | Raise.
Arguments Raise {A}.

Definition bind A B (call : result A) (rest : A -> result B) : result B :=
  if call is Ok value then rest value else Raise.

(** * Numbers *)

Definition Fraction (n : int) : fraction := ratio n 1.
Definition floor (x : fraction) : int := Z.div (numerator x) (denominator x).
Definition abs (x : fraction) : fraction := `|x|.
Definition max (x y : fraction) : fraction := Num.max x y.
Definition divide (x y : fraction) := if y == 0 then Raise else Ok (x / y).
Definition power (x : fraction) (n : int) :=
  if n < 0 then divide 1 (x ^+ Z.abs_nat n) else Ok (x ^+ Z.to_nat n).
Definition floor_divide (m n : int) := if n == 0 then Raise else Ok (Z.div m n).
Definition shift_left (m n : int) := if n < 0 then Raise else Ok (Z.shiftl m n).
Definition isqrt (n : int) := if n < 0 then Raise else Ok (Z.sqrt n).
Definition bit_length (n : int) : int := if n == 0 then 0 else Z.log2 (Z.abs n) + 1.

(** * Lists *)

Definition len A (l : list A) : int := Z.of_nat (size l).

(** A negative index counts from the end. *)
Definition position A (l : list A) (i : int) : int := if i < 0 then len l + i else i.
Definition item A (l : list A) (i : int) : result A :=
  if position l i < 0 then Raise else nth Raise (map (@Ok A) l) (Z.to_nat (position l i)).

(** [l[:i]] *)
Definition prefix A (l : list A) (i : int) : list A := take (Z.to_nat (position l i)) l.

Definition range (a b : int) : list int := mkseq (fun i => a + Z.of_nat i) (Z.to_nat (b - a)).
Definition sum (l : list fraction) (start : fraction) : fraction := foldl +%R start l.
Definition total (l : list int) : int := foldl +%R 0 l.
Definition least (l : list int) := if l is x :: l' then Ok (foldl Z.min x l') else Raise.

(** [map(mul, x, y)]. Like [zip], it stops at the end of the shorter list. *)
Definition products (x y : list int) : list int := [seq p.1 * p.2 | p <- zip x y].

(** [[f(i) for i in l]] *)
Fixpoint collect I A (l : list I) (f : I -> result A) : result (list A) :=
  if l is i :: l' then bind (f i) (fun x => bind (collect l' f) (fun xs => Ok (x :: xs)))
  else Ok [::].

(** [[i for i in l if test(i)]] *)
Fixpoint keep I (l : list I) (test : I -> result bool) : result (list I) :=
  if l is i :: l' then
    bind (test i) (fun yes => bind (keep l' test)
      (fun kept => Ok (if yes then i :: kept else kept)))
  else Ok [::].

(** [any(test(i) for i in l)] *)
Fixpoint any I (l : list I) (test : I -> result bool) : result bool :=
  if l is i :: l' then bind (test i) (fun yes => if yes then Ok true else any l' test)
  else Ok false.

(** [next((i for i in l if test(i)), None)] *)
Fixpoint first (l : list int) (test : int -> result bool) : result (optional int) :=
  if l is i :: l' then bind (test i) (fun yes => if yes then Ok (Some i) else first l' test)
  else Ok None.

(** * Dictionaries with int keys, as lists of their items in Python's order *)

Definition dict A := list (int * A).
Definition keys A (d : dict A) : list int := map fst d.

Fixpoint get A (d : dict A) (key : int) (default : A) : A :=
  if d is (k, x) :: d' then if k == key then x else get d' key default else default.

(** [d | {key: value}] *)
Fixpoint with_item A (d : dict A) (key : int) (value : A) : dict A :=
  if d is (k, x) :: d' then
    if k == key then (k, value) :: d' else (k, x) :: with_item d' key value
  else [:: (key, value)].

(** [{k: f(k, x) for k, x in d.items()}] *)
Definition new_values A B (d : dict A) (f : int * A -> result B) : result (dict B) :=
  collect d (fun item => bind (f item) (fun value => Ok (item.1, value))).

(** * Loops. The state is the variables that the body reassigns. *)

Fixpoint for_each I S (l : list I) (state : S) (body : I -> S -> result S) : result S :=
  if l is i :: l' then bind (body i state) (fun next => for_each l' next body) else Ok state.

(** The same, for a body that may [return None]. *)
Fixpoint for_each_or_none S (l : list int) (state : S) (body : int -> S -> result (optional S)) :=
  if l is i :: l' then
    bind (body i state)
      (fun next => if next is Some going then for_each_or_none l' going body else Ok None)
  else Ok (Some state).

End Py.

Notation "x <- call ;; rest" := (Py.bind call (fun x => rest))
  (at level 100, call at next level, rest at level 200, right associativity).
