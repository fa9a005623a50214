(** kernel/scores.py. The enclosures of a decision hold its real values, whatever the hints. *)

From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ zify ring reals exp.
From LinUCB Require Import Fraction Python Execution RankOne Definite Inequalities Perturbation.
From LinUCB Require Import Calls Spec Ranges Sums Residuals State.
From LinUCB.kernel Require Import scores.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Scores.
Variables (R : realType) (settings : Settings) (past : seq event).
Local Notation number := (number R).
Local Notation after := (after R settings past).
Local Notation predicted := (predicted R settings past).
Local Notation variance := (variance R settings past).
Local Notation width := (width R settings past).
Local Notation bonus := (bonus R settings past).
Local Notation score := (score R settings past).
Local Notation rho := (rho R settings).
Local Notation beta := (beta R settings).

Lemma squared_ok q : ensures (squared q) (fun q2 =>
  [/\ 0 <= number q, 0 <= Ratio_top q2, 0 < Ratio_bottom q2 & number q2 = number q ^+ 2]).
Proof.
apply: guard => positive; split; rewrite /=; try nia.
  by rewrite divr_ge0 // of_ge0 //; lia.
by rewrite /Spec.number /= !ofE; field; rewrite of_neq0 //; lia.
Qed.

Lemma enclose_determinant_ok model m U :
  holds_model (R := R) (settings := settings) model m -> 0 <= U ->
  ensures (enclose_determinant model U) (within (#U * \det (V m))).
Proof.
move=> [_ _ bounds] /(@of_ge0 R) U_ge0; rewrite /enclose_determinant; cbv zeta.
case: (Model_det model) bounds => // det /(_ _ erefl)[low high].
apply: then_ (@scaled_ok R _ _) _ => r [below _]; apply: then_ (@scaled_ok R _ _) _ => s [_ above].
by split=> /=; nra.
Qed.

(** * The radius *)

Definition holds_width U radius m (w : Width) :=
  within (#U * rho radius m) (Width_rho w) /\ within (#U * #U * beta radius m) (Width_beta w).

Lemma enclose_width_ok radius model m U roots :
  0 < Ratio_top (Settings_lam settings) /\ 0 < Ratio_bottom (Settings_lam settings) ->
  holds_model model m -> 0 < U ->
  ensures (enclose_width settings radius model U roots) (holds_width U radius m).
Proof.
move=> [top_gt0 bottom_gt0] known U_gt0; have U_pos := @of_gt0 R _ U_gt0.
have lambda_gt0 : 0 < lambda R settings by rewrite divr_gt0 ?of_gt0.
apply: then_ (squared_ok _) _ => delta2 [_ _ delta_gt0 delta_is].
apply: then_ (squared_ok _) _ => m2 [m2_ge0 _ m2_gt0 m2_is].
apply: then_ (squared_ok _) _ => noise2 [noise_ge0 noise_top _ noise_is]; cbv zeta.
pose I k := fun '(bottom, top) =>
  0 < top /\ number (Ratio_ bottom top) = lambda R settings ^+ k * number delta2.
rewrite range_table; apply: then_ (@table_loop _ _ I _ _ _ _ _ _) _; first by rewrite /I mul1r.
  move=> k [bottom top] [positive so_far]; split; first exact: mulr_gt0.
  by rewrite exprS -mulrA -so_far /lambda /Spec.number /= !ofE; field; rewrite !of_neq0.
move=> [bottom top] [positive power].
apply: then_ (enclose_determinant_ok known (ltW (mulr_gt0 U_gt0 positive))) _ => ? /over_ok/then_.
apply=> Q [_]; rewrite /holds_width /Spec.beta /Spec.rho -delta_is -power.
set L := ln _ => inside; apply: then_ (logarithm_ok _ (within_eq inside _) U_gt0) _.
  by rewrite ofM -!mulrA (mulrCA #top) -(invf_div #bottom).
rewrite -/L => ln_Q {}inside; apply: then_ (@scaled_ok R _ _) _ => x holds_x.
apply: then_ (at_least_ok _ inside) _ => ? /times_ok /(_ (mulr_ge0 (ltW U_gt0) noise_top))/then_.
apply=> ? /over_ok/then_; apply=> y [_ holds_y] {inside}.
set p := Num.sqrt _ * _; set q := _ * Num.sqrt L.
have p_ge0 : 0 <= #U * p by rewrite mulr_ge0 ?(ltW U_pos) // mulr_ge0 ?sqrtr_ge0.
have q_ge0 : 0 <= #U * q by rewrite mulr_ge0 ?(ltW U_pos) // mulr_ge0 ?sqrtr_ge0.
have {}holds_x : within ((#U * p) ^+ 2) x.
  apply: within_eq holds_x _; rewrite exprMn /p exprMn sqr_sqrtr ?ltW // -m2_is.
  by rewrite /lambda /Spec.number /= !ofE; field; rewrite !of_neq0.
have {}holds_y : within ((#U * q) ^+ 2) y.
  apply: within_eq holds_y _; rewrite exprMn /q exprMn -sqrt_max0 sqr_sqrtr ?le_maxr ?lexx ?orbT //.
  rewrite -noise_is /Spec.number !ofE -{1}(mulr0 #U) -maxr_pmulr ?ltW //; lra.
apply: then_ (plus_ok holds_x holds_y) _ => sum holds_sum.
apply: then_ (product_ok holds_x holds_y (sqr_ge0 _) (sqr_ge0 _)) _ => ? /root_ok/then_;
  apply=> cross.
rewrite -exprMn sqrtr_sqr ger0_norm; last exact: mulr_ge0.
move=> /(times_ok (k := 2%py))/(_ isT)/then_; apply=> ? /(plus_ok holds_sum)/then_;
  apply=> rho2 square.
have {}square : within (#U * #U * (p + q) ^+ 2) rho2 by apply: within_eq square _; rewrite of2; lra.
apply: then_ (root_ok square) _ => r holds_r; apply: then_ (at_least_ok _ square) _ => s holds_s.
split; first apply: within_eq holds_r _.
  by rewrite sqrt_scaled ?ltW // sqrtr_sqr ger0_norm // -(pmulr_rge0 _ U_pos) mulrDr addr_ge0.
by apply: within_eq holds_s _; rewrite maxr_pmulr ?mulr1 ?ofM // mulr_ge0 // ltW.
Qed.

(** * One option *)

(** What the docstring of [Score] says. *)
Record holds_score (U : Z) (x : Option) (s : Score) : Prop := HoldsScore {
  is_definite : positive_definite (V (after (Option_model x)));
  bonus_ge0 : 0 <= bonus x;
  holds_predicted : within (#U * predicted x) (Score_predicted s);
  holds_variance : within (#U * #U * variance x) (Score_variance s);
  holds_squared_bonus : within ((#U * #U * bonus x) ^+ 2) (Score_squared_bonus s);
  holds_bonus : within (#U * bonus x) (Score_bonus s);
  holds_total : within (#U * score x) (Score_score s) }.

Lemma enclose_score_ok model x guess squared_width U :
  holds_model model (after (Option_model x)) -> 0 < U ->
  0 <= width x -> within (#U * #U * width x ^+ 2) squared_width ->
  ensures (enclose_score model x guess squared_width U) (holds_score U x).
Proof.
move=> [[[unit_gt0 holds_M] [b_unit_gt0 _]] solved _] U_gt0 width_ge0 holds_beta.
rewrite /enclose_score; cbv zeta; case: (Model_theta model) solved => // theta /(_ _ erefl) solved.
move: (Sums_V _) (Vector_unit _) unit_gt0 holds_M b_unit_gt0 solved =>
  M q unit_gt0 holds_M q_gt0 solved.
have [m rows _] := holds_M; rewrite rows.
apply: then_ (check_vector_ok _ (len_is _)) _ => ? [f entries u_gt0].
apply: then_ (solution_ok (c := ints f) _ holds_M _) _; first by exists f => //; apply: near_ints.
move=> y [y_solves exact _]; have y_gt0 : 0 < Solution_unit y by case: y_solves.
have theta_gt0 : 0 < Solution_unit theta by case: solved.
have U_pos := @of_gt0 R _ U_gt0; have unit_pos := @of_gt0 R _ unit_gt0.
apply: then_ (form_ok holds_M y_solves exact solved) _ => r [scaled_definite].
have definite : positive_definite (V (after (Option_model x))).
  case: scaled_definite; rewrite linearZ /= => /(scalerI (lt0r_neq0 unit_pos)) symmetric positive.
  by split=> // z /positive; rewrite /quadratic -scalemxAl innerZr pmulr_rgt0.
have inverse := invmxZ (definite_unit scaled_definite).
move=> /times_ok/(_ (ltW (mulr_gt0 U_gt0 unit_gt0)))/then_; apply=> ? /over_ok/then_.
apply=> p [_ holds_p]; have {}holds_p : within (#U * predicted x) p.
  apply: within_eq holds_p _; rewrite /Spec.predicted (vector_table entries) inverse.
  by rewrite -scalemxAl -scalemxAr innerZl !innerZr !ofE; move: (inner _ _) => z; field;
    rewrite !of_neq0.
apply: then_ (form_ok holds_M y_solves exact y_solves) _ => ? [_].
move=> /times_ok/(_ (ltW (mulr_gt0 (mulr_gt0 U_gt0 U_gt0) unit_gt0)))/then_;
  apply=> ? /over_ok/then_.
apply=> v [_ holds_v]; have {}holds_v : within (#U * #U * variance x) v.
  apply: within_eq holds_v _; rewrite /Spec.variance (vector_table entries) inverse.
  by rewrite -scalemxAl -scalemxAr innerZl !innerZr !ofE; move: (inner _ _) => z; field;
    rewrite !of_neq0.
have variance_ge0 : 0 <= variance x by apply: inverse_ge0.
have U2_ge0 : 0 <= #U * #U :> R by apply: sqr_ge0.
have nonneg : 0 <= bonus x by rewrite mulr_ge0 ?sqrtr_ge0.
apply: then_ (product_ok holds_beta holds_v _ _) _; try by rewrite mulr_ge0 ?sqr_ge0.
move=> square holds_square; have {}holds_square : within ((#U * #U * bonus x) ^+ 2) square.
  by apply: within_eq holds_square _; rewrite /Spec.bonus !exprMn sqr_sqrtr //; lra.
apply: then_ (root_ok holds_square) _ => ? /over_ok/then_; apply=> extra [_].
rewrite sqrtr_sqr ger0_norm; last exact: mulr_ge0.
rewrite -(mulrA #U) mulrC mulKf ?of_neq0 // => holds_extra.
apply: then_ (plus_ok holds_p holds_extra) _ => sum holds_sum.
apply: then_ (@scaled_ok R _ _) _ => ? /(plus_ok holds_sum)/then_; apply=> total.
by rewrite -!mulrDr; split.
Qed.

(** * A decision's options *)

Record holds_enclosures (options : seq Option) (real : Enclosures) : Prop := HoldsEnclosures {
  scale_positive : 0 < Enclosures_U real;
  one_score_each : size (Enclosures_scores real) = size options;
  each_score : forall x s i, (i < size options)%N ->
    holds_score (Enclosures_U real) (nth x options i) (nth s (Enclosures_scores real) i);
  shared_width : forall w, Enclosures_width real = Some w ->
    exists2 radius, Settings_radius settings = Some radius &
    {in options, forall x, holds_width (Enclosures_U real) radius (after (Option_model x)) w} }.

(** For any hints, each range holds its real value, and each option's V is positive definite. *)
Theorem enclose_correct s options hints : follows R settings past s ->
  ensures (enclose settings s options hints) (holds_enclosures options).
Proof.
move=> [positive each _]; apply: guard; rewrite /Py.len => fits; cbv zeta.
have U_gt0 : 0 < Hints_U hints by lia.
have sizes : size (Hints_guesses hints) = size options by lia.
case has_radius: (Settings_radius settings) => [radius|]; last first.
  apply: then_ (collect_zip (Q := holds_score (Hints_U hints)) sizes _) _ => [x guess _|? []] //.
  cbn [fst snd model_of Py.bind]; apply: then_ (squared_ok _) _ => square [nonneg _ _ square_is].
  apply: then_ (@scaled_ok R _ _) _ => r; rewrite ofM square_is => inside.
  by apply: then_ (enclose_score_ok _ (each _) U_gt0 _ _) _; rewrite /Spec.width ?has_radius.
apply: whatever => first; rewrite any_pure; cbn [model_of Py.bind]; apply: guard => /hasPn same.
apply: then_ (enclose_width_ok radius _ positive (each _) U_gt0) _ => w holds_w.
apply: then_ (collect_zip (Q := holds_score (Hints_U hints)) sizes _) _ => [x guess|scores [? ?]].
  move=> /same/negPn/eqP one_model; rewrite -one_model in holds_w *; cbn [fst snd].
  apply: then_ (enclose_score_ok _ (each _) U_gt0 _ _) _;
    rewrite /Spec.width ?has_radius ?sqrtr_ge0 //.
  by rewrite sqr_sqrtr ?le_maxr ?ler01 ?orbT //; case: holds_w.
by split=> //= _ [<-]; exists radius => // x /same/negPn/eqP->.
Qed.

(** * The lead of one option over another *)

Lemma exact_sums l unit floor floor' c (m m' : ridge R settings) :
  holds (Sums_ (Matrix_ l unit 0%py floor) c 0%py) m ->
  holds (Sums_ (Matrix_ l unit 0%py floor') c 0%py) m' -> m = m'.
Proof.
case: m m' => [M u] [M' u'] [[/= V_gt0 [v /= rows [_ near_M _]]] [b_gt0 [f entries [_ near_c]]]].
move=> [[_ [v' /= rows' [_ near_M' _]]] [_ [f' /= entries' [_ near_c']]]]; congr Ridge.
  apply: (scalerI (of_neq0 V_gt0)); apply/matrixP => i j.
  have := congr1 (fun l => (nth [::] l i)`_j) rows'; rewrite rows !nth_table => same.
  by move: (near_M i j) (near_M' i j);
    rewrite of0 !normr_le0 !subr_eq0 same => /eqP-> /eqP->.
apply: (scalerI (of_neq0 b_gt0)); apply/colP => i.
have := congr1 (fun l => l`_i) entries'; rewrite entries !nth_table => same.
by move: (near_c i) (near_c' i); rewrite of0 !normr_le0 !subr_eq0 same => /eqP-> /eqP->.
Qed.

Lemma are_one_model_ok s j k : follows R settings past s ->
  ensures (are_one_model s j k) (fun yes => yes -> after j = after k).
Proof.
move=> [_ each alike]; rewrite /are_one_model; case: ifP => [/orP[/eqP->|/andP[? ?] _]|_] //.
  exact: alike.
have [+ _ _] := each k; have [+ _ _] := each j; rewrite /model_at; cbn [model_of Py.bind].
case: (Model_sums _) => -[l unit e floor] c b_error.
case: (Model_sums _) => -[l' unit' e' floor'] c' b_error' /=; rewrite -!negb_and.
case: ifPn => // /negPn/and4P[/eqP-> /eqP-> /eqP-> /eqP->] first second.
by case/and3P=> /eqP ? /eqP ? /eqP ?; subst; apply: exact_sums first second.
Qed.

Lemma item_score options real default j : holds_enclosures options real -> 0 <= j ->
  ensures (Py.item (Enclosures_scores real) j) (fun s =>
    nth default options (Z.to_nat j) \in options /\
    holds_score (Enclosures_U real) (nth default options (Z.to_nat j)) s).
Proof.
move=> [_ sizes each _] nonneg; pose r := Range_ 0%py 0%py.
apply: weaken (item_ok (Score_ r r r r r) _ nonneg) _ => s; rewrite sizes => -[inside ->].
by split; [apply: mem_nth | apply: each].
Qed.

Lemma lead_ok s options real default j k :
  follows R settings past s -> holds_enclosures options real ->
  0 <= j -> 0 <= k -> ensures (lead s options real j k) (within (#(Enclosures_U real) *
    (score (nth default options (Z.to_nat j)) - score (nth default options (Z.to_nat k))))).
Proof.
move=> so_far enclosed j_ge0 k_ge0; have U_pos := @of_gt0 R _ (scale_positive enclosed).
apply: then_ (item_ok default _ j_ge0) _ => x [_ x_is];
  apply: then_ (item_ok default _ k_ge0) _ => y [_ y_is].
apply: then_ (item_score default enclosed j_ge0) _ => first [_].
move=> holds_x; apply: then_ (item_score default enclosed k_ge0) _ => second [_]; move: holds_x.
rewrite -{}x_is -{}y_is => -[_ x_ge0 x_predicted x_variance x_square _ x_score].
case=> _ y_ge0 y_predicted y_variance y_square _ y_score.
apply: then_ (@difference_ok R _ _) _ => offset [_ offset_is].
apply: then_ (@scaled_ok R _ _) _ => offsets; rewrite offset_is => holds_offsets.
apply: (then_ (Q := fun yes : bool => yes -> predicted x = predicted y /\ bonus x = bonus y)).
  case: eqP => // same_a; case: eqP => // same_alpha.
  case: (are_one_model _ _ _) (are_one_model_ok (Option_model x) (Option_model y) so_far) =>
    //= yes same.
  move=> /same same_model.
  by rewrite /Spec.bonus /Spec.predicted /Spec.variance /Spec.width same_a same_alpha same_model.
case=> [/(_ isT)[same_predicted same_bonus]|_].
  by apply: within_eq holds_offsets _; rewrite /Spec.score same_predicted same_bonus; lra.
have U2_neq0 := lt0r_neq0 (mulr_gt0 U_pos U_pos).
apply: then_ (are_one_point_ok x_square y_square) _ => equal_squares squares.
apply: (then_ (Q := fun yes : bool => yes -> bonus x = bonus y)).
  case: equal_squares squares => [/(_ isT)/eqP squares _|_].
    by apply: (mulfI U2_neq0); apply/eqP; rewrite -(@eqr_expn2 _ 2) // mulr_ge0 // sqr_ge0.
  case: ifP => // /andP[/eqP same_model /eqP same_alpha].
  move/(are_one_point_ok x_variance y_variance)/(mulfI U2_neq0) => same_variance.
  by rewrite /Spec.bonus /Spec.width same_variance same_model same_alpha.
case=> [/(_ isT) same_bonus|_]; last first.
  by apply: then_ (minus_ok x_score y_score) _ => r; rewrite -mulrBr.
apply: then_ (minus_ok x_predicted y_predicted) _ => ? /plus_ok/(_ holds_offsets)/then_.
by apply=> r /within_eq; apply; rewrite /Spec.score same_bonus; lra.
Qed.
End Scores.
