(** The tactics [lra] and [nra], for inequalities in any ordered field.

    Coq's own work on its rationals, and on its real numbers with their axioms. This file has the
    same search find a certificate, and applies the standard library's checker to mathcomp's
    fields. Nothing here is trusted. *)

From Coq Require Import ZArith QArith Qcanon.
From Coq.micromega Require Import OrderedRing RingMicromega QMicromega EnvRing Tauto Refl Lqa.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify.
From LinUCB Require Import Fraction.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Module Checker.
Section Field.
Variable R : realFieldType.
Let sub (x y : R) := x - y.
Let le (x y : R) : Prop := x <= y.
Let lt (x y : R) : Prop := x < y.

Definition constant (q : Q) : R :=
  match q with Qmake Z0 xH => 0 | Qmake (Zpos xH) xH => 1 | _ => real (Q2Qc q) end.

Lemma constantE q : constant q = of_integer (Qnum q) / of_integer (Zpos (Qden q)).
Proof. by case: q => -[|[p|p|]|p] [d|d|]; rewrite -?real_ratio // real_ratio divr1. Qed.

Let nonzero d := lt0r_neq0 (@of_integer_gt0 R d).

Lemma constant_le p q : (constant p <= constant q) = Qle_bool p q.
Proof.
rewrite !constantE ler_pdivr_mulr ?of_integer_gt0 // mulrAC ler_pdivl_mulr ?of_integer_gt0 //.
by rewrite -!of_integerM of_integer_le.
Qed.

Lemma constant_eq p q : (constant p == constant q) = Qeq_bool p q.
Proof.
rewrite eq_le !constant_le; apply/andP/idP => [[]|/Qeq_bool_iff same].
  by move=> /Qle_bool_iff below /Qle_bool_iff above; apply/Qeq_bool_iff/Qle_antisym.
by split; apply/Qle_bool_iff; lra.
Qed.

Lemma constant_add p q : constant (Qplus p q) = constant p + constant q.
Proof. by rewrite !constantE addf_div ?nonzero // -!of_integerM -of_integerD. Qed.

Lemma constant_opp q : constant (Qopp q) = - constant q.
Proof.
apply/eqP; rewrite -addr_eq0 -constant_add -[0]/(constant (Qmake 0 1)) constant_eq.
by apply/Qeq_bool_iff; lra.
Qed.

Lemma ordered : @SOR R 0 1 +%R *%R sub -%R eq le lt.
Proof.
rewrite /le /lt; split; try by move=> *; subst.
- by split=> [||x y z ->].
- by split=> //; [exact: add0r|exact: addrC|exact: addrA|exact: mul1r|exact: mulrC|exact: mulrA
                 |exact: mulrDl|exact: subrr].
- by move=> x y below above; apply/eqP; rewrite eq_le below.
- by move=> x y z; apply: le_trans.
- by move=> x y; rewrite lt_neqAle; split=> [/andP[/eqP]|[-> /eqP->]].
- by move=> x y; case: ltgtP; auto.
- by move=> x y z; rewrite ler_add2l.
- exact: mulr_gt0.
- by apply/eqP; rewrite eq_sym oner_eq0.
Qed.

Lemma coefficients :
  @SORaddon R 0 1 +%R *%R sub -%R eq le Q (Qmake 0 1) (Qmake 1 1) Qplus Qmult Qminus Qopp
    Qeq_bool Qle_bool constant N id (pow_N 1 *%R).
Proof.
split=> // [|p q|p q]; last by rewrite /le constant_le.
  split=> // [p q|p q|p q|q|p q].
  - exact: constant_add.
  - by rewrite /Qminus constant_add constant_opp.
  - by rewrite !constantE mulf_div -!of_integerM.
  - exact: constant_opp.
  - by rewrite -constant_eq => /eqP.
by rewrite -constant_eq => /eqP.
Qed.

Definition atom env := eval_formula +%R *%R sub -%R eq le lt constant id (pow_N 1 *%R) env.

(** Only propositions are ever read. The checker also wants a meaning for booleans. *)
Definition test env (f : Formula Q) : bool :=
  let value := eval_pexpr +%R *%R sub -%R constant id (pow_N 1 *%R) env in
  let: Build_Formula x relation y := f in
  match relation with
  | OpEq => value x == value y | OpNEq => value x != value y
  | OpLe => value x <= value y | OpGe => value y <= value x
  | OpLt => value x < value y | OpGt => value y < value x
  end.

Definition meaning env k : Formula Q -> rtyp k := if k is isProp then atom env else test env.

Lemma meaningP env k f : hold k (meaning env k f) <-> atom env f.
Proof. by case: k f => // -[x [] y] //=; split=> /eqP. Qed.

Definition values (l : seq R) (i : positive) := nth 0 l (Pos.to_nat i).-1.

Lemma sound l f certificate : QTautoChecker f certificate = true -> eval_bf (meaning (values l)) f.
Proof.
pose normal := eval_nformula 0 +%R *%R eq le lt constant.
move=> checked; move: checked (values l).
apply tauto_checker_sound with (eval := meaning) (eval' := normal).
- by move=> env t; apply: (eval_nformula_dec ordered).
- by move=> [p op] bad env; apply: (check_inconsistent_sound ordered coefficients).
- move=> t t' u sum env first second.
  by eapply (nformula_plus_nformula_correct ordered coefficients); [exact: first|exact: second|].
- by move=> k env t tag /(cnf_normalise_correct ordered coefficients) /meaningP.
- by move=> k env t tag /(cnf_negate_correct ordered coefficients); rewrite hold_eNOT meaningP.
- move=> t w checked env; rewrite (make_impl_map (normal env)) //.
  exact: (checker_nf_sound ordered coefficients _ _ checked).
Qed.
End Field.

Ltac place x l :=
  match l with
  | ?y :: _ => let _ := match goal with _ => unify x y end in constr:(xH)
  | _ :: ?rest => let i := place x rest in constr:(Pos.succ i)
  end.

(** Both return a pair: the syntax, and the list of the terms that stand as variables in it. *)
Ltac expression x l :=
  let both make a b :=
    lazymatch expression a l with (?p, ?l1) =>
    lazymatch expression b l1 with (?q, ?l2) => constr:((make p q, l2)) end end in
  lazymatch x with
  | 0 => constr:((@PEc Q (Qmake 0 1), l))
  | 1 => constr:((@PEc Q (Qmake 1 1), l))
  | 2%:R => constr:((PEadd (@PEc Q (Qmake 1 1)) (@PEc Q (Qmake 1 1)), l))
  | ?a + ?b => both (@PEadd Q) a b
  | ?a * ?b => both (@PEmul Q) a b
  | ?a ^+ 2 => both (@PEmul Q) a a
  | - ?a => lazymatch expression a l with (?p, ?l1) => constr:((PEopp p, l1)) end
  | _ => match goal with
         | _ => let i := place x l in let i := eval compute in i in constr:((@PEX Q i, l))
         | _ => let i := eval compute in (Pos.of_succ_nat (size l)) in
                let l1 := eval cbn [rcons] in (rcons l x) in constr:((@PEX Q i, l1))
         end
  end.

Notation formula := (BFormula (Formula Q) isProp).
Definition related relation x y : formula := Tauto.A isProp (Build_Formula x relation y) tt.
Definition both_hold (f g : formula) : formula := AND f g.
Definition implies (f g : formula) : formula := IMPL f None g.

Ltac proposition P l :=
  let both read make a b :=
    lazymatch read a l with (?p, ?l1) =>
    lazymatch read b l1 with (?q, ?l2) => constr:((make p q, l2)) end end in
  lazymatch P with
  | False => constr:((FF isProp : formula, l))
  | is_true (?a <= ?b) => both expression (related OpLe) a b
  | is_true (?a < ?b) => both expression (related OpLt) a b
  | ?a = ?b => both expression (related OpEq) a b
  | ?a /\ ?b => both proposition both_hold a b
  | ?a -> ?b => both proposition implies a b
  end.

Ltac is_about R P :=
  lazymatch P with
  | is_true (?a <= _) => let T := type of a in unify T (Num.RealField.sort R)
  | is_true (?a < _) => let T := type of a in unify T (Num.RealField.sort R)
  | @eq ?T _ _ => unify T (Num.RealField.sort R)
  | ?A /\ ?B => is_about R A; is_about R B
  end.

Ltac solve_with search :=
  intros;
  let R := match goal with T : _ |- _ => constr:(T : realFieldType) end in
  repeat match goal with H : ?P |- _ => is_about R P; move: (H); clear H end;
  lazymatch goal with |- ?P =>
  lazymatch proposition P (@nil R) with (?f, ?l) =>
    let f := eval cbv [related both_hold implies] in f in
    let certificate := fresh in
    search certificate f;
    refine (@sound R l f certificate _); vm_compute; reflexivity
  end end.
End Checker.

(** Both use every hypothesis that compares numbers of the field in the context. *)
Ltac lra := Checker.solve_with ltac:(fun certificate f => wlra_Q certificate f).
Ltac nra := Checker.solve_with ltac:(fun certificate f => wnra_Q certificate f).
