(** kernel/judge.py. No finding means that no rule is broken, and a sure one is a broken rule. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify ring reals exp.
From LinUCB Require Import Fraction Python Execution Inequalities Calls Spec Ranges State Scores.
From LinUCB.kernel Require Import judge.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma item_is_at A (l : seq A) i : 0 <= i -> ensures (Py.item l i) (is_at l i).
Proof.
move=> nonneg; case result: (Py.item l i) => [x|] //; have := item_ok x l nonneg.
rewrite result => -[inside same]; split=> //; rewrite [in RHS]same.
by elim: l (Z.to_nat i) inside {result same} => [|y l IH] [|n] //=; apply: IH.
Qed.

Lemma is_at_once A (l : seq A) i x y : is_at l i x -> is_at l i y -> x = y.
Proof. by move=> [_ first] [_]; rewrite first => -[]. Qed.

Lemma is_at_range A (l : seq A) i x : is_at l i x -> i \in Py.range 0%py (Py.len l).
Proof.
move=> [nonneg found]; suff : (Z.to_nat i < size l)%N by rewrite mem_range /Py.len; lia.
by elim: l (Z.to_nat i) found => [|y l IH] [|n] //=; apply: IH.
Qed.

Section Judge.
Variables (R : realType) (settings : Settings) (past : seq event).
Variables (s : State) (decision : Decision) (real : Enclosures) (tolerance : Tolerance).
Hypothesis so_far : follows R settings past s.
Hypothesis enclosed : holds_enclosures R settings past (Decision_options decision) real.

Local Notation number := (number R).
Local Notation U := (Enclosures_U real).
Local Notation breaks := (breaks R settings past decision tolerance).
Local Notation real_lead := (real_lead R settings past decision).
Local Notation is_left := (is_left decision).
Local Notation log_favours := (log_favours R decision tolerance).
Local Notation rounding_excuses := (rounding_excuses R decision tolerance).
Local Notation allowed := (allowed_for_score R tolerance).
Let U_gt0 := scale_positive enclosed.
Let U_pos : 0 < #U :> R := of_gt0 U_gt0.

(** * Lists of findings *)

(** If there are no findings then P holds, and each sure finding is true. *)
Definition settles (P : Prop) (findings : seq Finding) :=
  (findings = [::] -> P) /\
  forall rule subject rival, Finding_ rule subject rival true \in findings ->
    breaks rule subject rival.

Lemma settles_nil (P : Prop) : P -> settles P [::].
Proof. by []. Qed.

Lemma settles_one P rule subject rival (sure : bool) :
  (sure -> breaks rule subject rival) -> settles P [:: Finding_ rule subject rival sure].
Proof. by move=> broken; split=> // ? ? ?; rewrite inE => /eqP[-> -> -> /esym]. Qed.

Lemma settles_weaken (P Q : Prop) findings :
  settles P findings -> (findings = [::] -> P -> Q) -> settles Q findings.
Proof. by move=> [none sure] more; split=> // empty; apply/more/none. Qed.

(** A loop that appends the findings of each item. *)
Lemma gather (P : Z -> Prop) (Q : Prop) (l : seq Z) findings body : settles Q findings ->
  (forall j before, j \in l ->
     ensures (body j before) (fun all => exists2 new, all = before ++ new & settles (P j) new)) ->
  ensures (Py.for_each l findings body) (settles (Q /\ {in l, forall j, P j})).
Proof.
elim: l Q findings => [|j l IH] Q findings start turn /=; first exact: settles_weaken start _.
apply: then_ (turn j _ (mem_head _ _)) _ => _ [new -> [none sure]].
apply: weaken (IH (Q /\ P j) _ _ _) _ => [|i before inside|all /settles_weaken].
- case: start => none' sure'; split=> [|? ? ?]; last by rewrite mem_cat => /orP[/sure'|/sure].
  by case: (findings) none' => //= none' /none; split=> //; apply: none'.
- by apply: turn; rewrite inE inside orbT.
- by apply=> _ [[? ?] later]; split=> // i /predU1P[->|/later].
Qed.

Lemma appended (P : Prop) call (before : seq Finding) : ensures call (settles P) ->
  ensures (new <- call ;; Ok (before ++ new))
    (fun all => exists2 new, all = before ++ new & settles P new).
Proof. by move/then_; apply=> new; exists new. Qed.

Lemma unless_within_ok (x y : R) r bound rule subject rival :
  within (#U * x) r -> within (#U * y) bound -> (0 <= y -> y < x -> breaks rule subject rival) ->
  ensures (unless_within r bound rule subject rival) (settles (x <= y)).
Proof.
move=> [x_low x_high] [y_low y_high] broken; apply: guard; rewrite -leNgt => /(@of_ge0 R) nonneg.
have positive := U_pos; case: ifP => [|_].
  by rewrite -(of_le (R := R)) => ?; apply: settles_nil; rewrite -(ler_pmul2l U_pos); lra.
apply: settles_one; rewrite -(of_lt (R := R)) => ?.
by apply: broken; [rewrite -(pmulr_rge0 _ U_pos) | rewrite -(ltr_pmul2l U_pos)]; lra.
Qed.

Lemma unless_apart_ok (x : R) r place rival :
  within (#U * x) r -> (x = 0 -> breaks TIE_RULE place rival) ->
  ensures (unless_apart r place rival) (settles (x != 0)).
Proof.
move=> [low high] broken; rewrite /unless_apart; case: ifPn => [apart|near].
  apply: settles_nil; apply: contraTneq apart => tied.
  by move: low high; rewrite tied mulr0 -of0 !of_le; lia.
apply: settles_one => /eqP point; apply/broken/(mulfI (lt0r_neq0 U_pos)).
have zero : Range_high r = 0%py by lia.
by move: low high; rewrite point zero of0; lra.
Qed.

(** * Reported values *)

Lemma real_value_ok j field value : ensures (real_value s decision real (Reported_ j field value))
  (within (#U * value_of R settings past (option_at decision j) field)).
Proof.
apply: guard; rewrite -leNgt; cbn [Reported_option Reported_field] => nonneg.
apply: then_ (item_score no_option enclosed nonneg) _ => score.
rewrite -/(option_at decision j) /value_of => -[inside [_ _ ? _ _ ? ?]]; cbv zeta.
do 3 case: ifP => // _; case: ifP => _.
  apply: then_ (item_ok no_option _ nonneg) _ => _ [_ ->]; cbn [model_of Py.bind].
  exact: then_ (enclose_determinant_ok (each_model so_far _) (ltW U_gt0)) _.
case: (Enclosures_width real) (shared_width enclosed) =>
  // w /(_ _ erefl)[radius -> /(_ _ inside)[? beta]].
case: ifP => // _; case: ifP => // _; apply: then_ (over_ok _ beta) _ => r [_].
by rewrite -(mulrA #U) mulrC mulKf ?of_neq0.
Qed.

Definition value_is_right i := forall j field value,
  is_at (Decision_reported decision) i (Reported_ j field value) ->
  if value is Some v then Tolerance_is_bounded tolerance ->
    `|number v - value_of R settings past (option_at decision j) field|
      <= allowed_for_value R tolerance i
  else False.

Lemma judge_value_ok i :
  0 <= i -> ensures (judge_value s decision real tolerance i) (settles (value_is_right i)).
Proof.
move=> nonneg; apply: then_ (item_is_at _ nonneg) _ => -[j field [v|]] found;
  cbv zeta; cbn [Reported_value Reported_option]; last by apply: settles_one => _;
    apply: non_finite found.
case: ifPn => [/negPf unbounded|/negPn bounded].
  by apply: settles_nil => ? ? ? /(is_at_once found)[_ _ <-]; rewrite unbounded.
apply: then_ (@scaled_ok R _ _) _ => logged holds_logged.
apply: then_ (real_value_ok _ _ _) _ => ? /(minus_ok holds_logged)/then_;
  apply=> ? /magnitude_ok/then_.
apply=> error; rewrite -mulrBr normrM (gtr0_norm U_pos) => holds_error.
apply: then_ (item_ok zero _ nonneg) _ => _ [_ ->];
  apply: then_ (@scaled_ok R _ _) _ => bound holds_bound.
apply: then_ (unless_within_ok holds_error holds_bound _) _ => [_|findings].
  exact: wrong_value found.
by move/settles_weaken; apply=> _ close ? ? ? /(is_at_once found)[<- <- <-].
Qed.

(** * The log's own scores *)

Lemma logged_score_ok j : logged_score decision j = Ok (logged decision j).
Proof.
by rewrite /logged_score /logged keep_pure; cbn [Py.bind]; rewrite collect_pure; case: (map _ _).
Qed.

Lemma own_lead_ok j choice : ensures (own_lead decision j choice) (fun own =>
  logged_lead R decision j choice = omap number own /\
    if own is Some x then 0 < Ratio_bottom x else true).
Proof.
rewrite /own_lead /logged_lead !logged_score_ok;
  case: (logged _ j) (logged _ choice) => [x|] [y|] //.
by apply: then_ (@difference_ok R x y) _ => z [positive <-].
Qed.

Lemma is_favoured_ok j choice :
  ensures (is_favoured decision j choice (Tolerance_own_lead tolerance))
    (eq^~ (log_favours j choice)).
Proof.
rewrite /Spec.log_favours; apply: then_ (own_lead_ok _ _) _ => -[own|] [-> _] //.
apply: then_ (@difference_ok R _ _) _ => z [positive same].
by rewrite /= -[RHS]subr_gt0 -same pmulr_lgt0 ?invr_gt0 ?(of_gt0 positive) // -of0 of_lt.
Qed.

Lemma is_excused_ok j choice : 0 <= j -> 0 <= choice ->
  ensures (is_excused decision tolerance j choice) (eq^~ (rounding_excuses j choice)).
Proof.
move=> j_ge0 choice_ge0; rewrite /is_excused /Spec.rounding_excuses;
  case: Tolerance_excuses_ties => //.
cbn [negb andb]; set without_scores := Py.bind (Py.item _ j) _; set alike := [&& _, _ & _].
have no_scores : ensures without_scores (eq^~ (~~ alike)).
  apply: then_ (item_ok no_option _ j_ge0) _ => _ [_ ->]; cbv zeta.
  rewrite keep_pure; cbn [Py.bind]; rewrite collect_pure; cbn [Py.bind].
  apply: then_ (item_ok 0 _ j_ge0) _ => _ [_ ->];
    apply: then_ (item_ok 0 _ choice_ge0) _ => _ [_ ->].
  rewrite /alike /history_at /option_at; case: eqP => // _.
  case: (Py.item _ choice) (item_ok no_option (Decision_options decision) choice_ge0) =>
    //= _ [_ ->].
  rewrite /Py.len size_map size_filter; congr (~~ (_ && _)).
  by rewrite -[count (predC1 _) _]/(count (fun x => x != 0%py) _); move: (count _ _) => n; lia.
case: Tolerance_scores_show_ties => //;
  apply: then_ (own_lead_ok _ _) _ => -[own|] [-> positive] //.
by rewrite /= pmulr_llt0 ?invr_gt0 ?(of_gt0 positive) // -of0 of_lt.
Qed.

(** * Choices *)

Definition keeps_its_place place choice j :=
  [/\ 0 < real_lead j choice -> real_lead j choice <= allowed j + allowed choice,
      forall other, is_left place other -> log_favours other choice -> real_lead j choice <= 0
    & tie_rule_prefers decision j choice -> ~~ rounding_excuses j choice ->
      real_lead j choice != 0].

Definition choice_is_right place := forall choice, is_at (Decision_choices decision) place choice ->
  is_left place choice /\
  (Tolerance_is_bounded tolerance -> forall j, is_left place j -> keeps_its_place place choice j).

Lemma keep_rivals (l : seq Z) test (P : Z -> Prop) :
  {in l, forall j, ensures (test j) (fun yes : bool => ~~ yes -> P j)} ->
  ensures (Py.keep l test)
    (fun kept => {subset kept <= l} /\ {in l, forall j, j \notin kept -> P j}).
Proof.
elim: l => //= i l IH each; apply: then_ (each i (mem_head _ _)) _ => yes dropped.
apply: then_ (IH _) _ => [j inside|kept [among rest]]; first by apply: each;
  rewrite inE inside orbT.
split=> j; case: yes dropped => dropped; rewrite !inE.
- by case/predU1P=> [->|/among->]; rewrite ?eqxx ?orbT.
- by move/among->; rewrite orbT.
- by case: eqP => //= _; apply: rest.
- by case/predU1P=> [-> _|]; [apply: dropped | apply: rest].
Qed.

Lemma judge_choice_ok place : 0 <= place ->
  ensures (judge_choice s decision real tolerance place) (settles (choice_is_right place)).
Proof.
move=> nonneg; apply: then_ (item_is_at _ nonneg) _ => choice found; cbv zeta.
rewrite keep_pure; cbn [Py.bind]; rewrite collect_pure map_id prefix_take //; cbn [Py.bind].
set left := filter _ _; have in_left j :
  (j \in left) = is_left place j by rewrite mem_filter mem_range andbC.
have left_ge0 j : is_left place j -> 0 <= j by case/andP=> /andP[].
clearbody left; rewrite in_left; case: ifPn => [gone|/negPn on_offer].
  by apply: settles_one => _; apply: not_eligible.
case: ifPn => [/negPf unbounded|/negPn bounded].
  by apply: settles_nil => ? /(is_at_once found) <-; rewrite unbounded.
have choice_ge0 := left_ge0 _ on_offer.
(* The choice itself, and the options that are surely behind it, break no rule. *)
apply: then_ (@keep_rivals _ _ (keeps_its_place place choice) _) _.
  move=> j; rewrite in_left => /left_ge0 j_ge0; case: eqP => [-> _|_].
    by rewrite /keeps_its_place /Spec.real_lead /tie_rule_prefers subrr !ltxx !andbF.
  case: (Py.item _ choice) (item_score no_option enclosed choice_ge0) =>
    //= first [_ /holds_total[low _]].
  case: (Py.item _ j) (item_score no_option enclosed j_ge0) => //= second [_ /holds_total[_ high]].
  rewrite -ltNge -(of_lt (R := R)) => apart; have behind : real_lead j choice < 0.
    by rewrite subr_lt0 -(ltr_pmul2l U_pos) (le_lt_trans high) // (lt_le_trans apart).
  by rewrite /keeps_its_place (lt_gtF behind) (ltW behind) lt_eqF.
move=> rivals [among behind]; rewrite collect_pure map_id; cbn [Py.bind].
have rival j : j \in rivals -> is_rival decision tolerance place choice j by move/among;
  rewrite in_left.
have rival_ge0 j : j \in rivals -> 0 <= j by case/rival=> _ _ _ /left_ge0.
have lead j (inside : j \in rivals) :=
  lead_ok no_option so_far enclosed (rival_ge0 j inside) choice_ge0.
have enough : {in rivals, forall j, keeps_its_place place choice j} -> choice_is_right place.
  move=> each _ /(is_at_once found) <-; split=> // _ j; rewrite -in_left => /behind.
  by case: (boolP (j \in rivals)) => [/each|_] //; apply.
(* The three rules, one loop each. *)
pose close j := real_lead j choice <= allowed j + allowed choice.
apply: then_ (@gather close True _ _ _ (settles_nil I) _) _.
  move=> j before inside; apply: then_ (lead j inside) _ => ahead holds_ahead.
  apply: then_ (item_ok zero _ (rival_ge0 j inside)) _ => _ [_ ->];
    apply: then_ (@scaled_ok R _ _) _ => r holds_r.
  apply: then_ (item_ok zero _ choice_ge0) _ => _ [_ ->].
  apply: then_ (@scaled_ok R _ _) _ => ? /(plus_ok holds_r)/then_; apply=> bound;
    rewrite -mulrDr => holds_bound.
  apply/appended/(unless_within_ok holds_ahead holds_bound) => ge0 beyond.
  exact: outscored (rival j inside) (le_lt_trans ge0 beyond) beyond.
move=> findings first_rule; case: ifP => [stop|_].
  apply: settles_weaken first_rule _ => empty _; apply: enough.
  by move: stop; rewrite empty; case: (rivals).
pose not_ahead j := has (log_favours^~ choice) left -> real_lead j choice <= 0.
apply: then_ (@any_ok _ _ _ (log_favours^~ choice) _) _ => [j|_ ->];
  first exact: then_ (is_favoured_ok _ _) _.
set last_turn := fun (j : Z) (before : seq Finding) => Py.bind (is_preferred _ j _) _.
have last_rule before : settles ((True /\ {in rivals, forall j, close j}) /\
  {in rivals, forall j, not_ahead j}) before ->
    ensures (if Py.len before != 0%py then Ok before else all <- Py.for_each rivals before
      last_turn ;; Ok all)
            (settles (choice_is_right place)).
  move=> two_rules; case: ifP => [some|_].
    by apply: settles_weaken two_rules _ => empty; rewrite empty in some.
  pose apart j :=
    tie_rule_prefers decision j choice -> ~~ rounding_excuses j choice -> real_lead j choice != 0.
  apply: then_ (@gather apart _ _ _ _ two_rules _) _ => [j earlier inside|all /settles_weaken];
    last first.
    apply=> _ [[[_ first] second] third]; apply: enough => j inside; split=> [_|other ? ?|];
      last exact: third.
      exact: first.
    by apply: second => //; apply/hasP; exists other; rewrite ?in_left.
  rewrite /last_turn /apart; cbn [is_preferred Py.bind];
    rewrite -/(tie_rule_prefers decision j choice).
  case prefers: (tie_rule_prefers _ _ _); last by exists [::]; rewrite ?cats0.
  case: (is_excused _ _ _ _) (is_excused_ok (rival_ge0 j inside) choice_ge0) => // _ ->;
    cbn [Py.bind].
  case: ifP => [no_excuse|_]; last by exists [::]; rewrite ?cats0.
  apply: then_ (lead j inside) _ => ahead holds_ahead; apply: appended.
  apply: weaken (unless_apart_ok holds_ahead _) _ => [tied|new /settles_weaken]; last exact.
  exact: against_tie_rule (rival j inside) tied prefers no_excuse.
case: ifP => [/hasP[other + favoured]|none]; last first.
  by apply/last_rule/(settles_weaken first_rule) => _ ?; split=> // j _; rewrite /not_ahead none.
rewrite in_left => other_left; apply: then_ (@gather not_ahead _ _ _ _ first_rule _) last_rule.
move=> j before inside; apply: then_ (lead j inside) _ => ahead holds_ahead; apply: appended.
have nothing : within (#U * 0 : R) (Range_ 0%py 0%py) by rewrite mulr0.
apply: weaken (unless_within_ok holds_ahead nothing _) _ => [_ leads|new /settles_weaken];
  last first.
  by apply=> _ not_above _.
exact: against_own_scores (rival j inside) leads other_left favoured.
Qed.

(** * The whole decision *)

(** No findings: no rule is broken. A sure finding: its rule is broken. *)
Theorem judge_correct : ensures (judge s decision real tolerance)
  (settles (forall rule subject rival, ~ breaks rule subject rival)).
Proof.
apply: guard => _; apply: then_ (@gather value_is_right True _ _ _ (settles_nil I) _) _.
  by move=> i before; rewrite mem_range => /andP[/judge_value_ok/appended].
move=> findings values; apply: then_ (@gather choice_is_right _ _ _ _ values _) _.
  by move=> place before; rewrite mem_range => /andP[/judge_choice_ok/appended].
move=> all /settles_weaken; apply=> _ [[_ each_value] each_choice] rule subject rival.
have value i j field v (found : is_at _ i (Reported_ j field v)) :=
  each_value i (is_at_range found) j field v found.
have choice place c (found : is_at _ place c) := each_choice place (is_at_range found) c found.
have keeps place c j : is_rival decision tolerance place c j -> keeps_its_place place c j.
  by case=> bounded /choice[_ +] _; apply.
case=> {rule subject rival}.
- by move=> i j field /value.
- by move=> i j field v bounded /value/(_ bounded); rewrite ltNge => ->.
- by move=> place c /choice[->].
- by move=> place c j /keeps[+ _ _] ahead => /(_ ahead); rewrite ltNge => ->.
- by move=> place c j other /keeps[_ behind _] + /behind/[apply]; rewrite ltNge => /negPf->.
- by move=> place c j /keeps[_ _ apart] tied /apart/[apply]; rewrite tied eqxx.
Qed.
End Judge.
