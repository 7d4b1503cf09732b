// The game as a person would write it by hand: both modules and a helper in one file, with
// lint warnings and $display. It is right as it stands; each `ifdef plants one fault.
`timescale 1ns / 1ps

module percent_of (input [9:0] amount, input [6:0] percent, output [10:0] part);
    assign part = amount * percent / 100;
endmodule

module shop (
    input clk, rst, buy_valid,
    input [2:0] action_number,
    input [9:0] credit_in,
    input [6:0] discount_mult,
    input [9:0] Price0, Price1, Price2, Price3, Price4,
    output purchase_success, err_invalid_action, err_credit, err_out_of_stock,
    output reg [9:0] credit_out,
    output reg [4:0] grant_onehot
);
    reg [14:0] stock = {5{3'd5}};
    wire [49:0] prices = {Price4, Price3, Price2, Price1, Price0};
    wire valid = action_number < 5;
    wire [10:0] exact;
    percent_of discounted (valid ? prices[10 * action_number +: 10] : 10'd0, discount_mult, exact);
`ifdef COST_WRAPS
    wire [9:0] cost = exact;
`else
    wire [10:0] cost = exact;
`endif
    wire affordable = buy_valid && valid && credit_in >= cost;

    assign err_invalid_action = buy_valid && !valid;
    assign err_credit = buy_valid && valid && !affordable;
    assign err_out_of_stock = affordable && stock[3 * action_number +: 3] == 0;
    assign purchase_success = affordable && !err_out_of_stock;

`ifdef SYNCHRONOUS_RESET
    always @(posedge clk)
`else
    always @(posedge clk or posedge rst)
`endif
        if (rst) begin
`ifndef STOCK_SURVIVES_RESET
            stock <= {5{3'd5}};
`endif
            credit_out <= 500;
            grant_onehot <= 0;
        end else begin
            credit_out <= purchase_success ? credit_in - cost : credit_in;
            grant_onehot <= purchase_success ? 1 << action_number : 0;
            if (purchase_success) stock[3 * action_number +: 3] <= stock[3 * action_number +: 3] - 1;
        end
endmodule

module game_top (
    input clk, rst, turn, play_valid,
    input [2:0] play_action,
    input buy_valid_p1, buy_valid_p2,
    input [2:0] buy_code_p1, buy_code_p2,
    input start_round,
    input [9:0] Price0, Price1, Price2, Price3, Price4,
    output reg phase,
    output reg [1:0] p1_health, p2_health,
    output [9:0] p1_credit, p2_credit,
    output reg [1:0] p1_pos, p2_pos, winner,
    output purchase_success_p1, err_invalid_action_p1, err_credit_p1, err_out_of_stock_p1,
    output purchase_success_p2, err_invalid_action_p2, err_credit_p2, err_out_of_stock_p2,
    output reg err_no_inventory, err_wrong_distance
);
    localparam PLAY = 0, SHOP = 1, KICK = 0, PUNCH = 1, LEFT = 2, RIGHT = 3;

    reg [3:0] moves_to_win;
    reg [14:0] hand1, hand2;

    wire playing = phase == PLAY && play_valid && play_action < 5;
    wire [14:0] hand = turn ? hand2 : hand1;
    wire spent = playing && hand[3 * play_action +: 3] != 0;
    wire [2:0] distance = p1_pos + p2_pos;
    wire [1:0] damage = !spent ? 0 : play_action == KICK && distance == 1 ? 1
                      : play_action == PUNCH && distance == 0 ? 2 : 0;
    wire won = (turn ? p1_health : p2_health) <= damage;

    wire [6:0] band = moves_to_win <= 6 ? 80 : moves_to_win <= 9 ? 90 : 95;
    wire [6:0] p1_discount_mult = winner == 1 ? band : 100;
`ifdef P2_DISCOUNT_EDGE
    wire [6:0] p2_discount_mult = winner != 2 ? 100 : moves_to_win == 7 ? 80 : band;
`else
    wire [6:0] p2_discount_mult = winner == 2 ? band : 100;
`endif

`ifdef PURCHASE_IN_PLAY
    wire open = 1;
`else
    wire open = phase == SHOP;
`endif

    wire [9:0] out1, out2;
`ifdef CREDIT_LOOP
    reg [9:0] copy1, copy2;
    always @(posedge clk or posedge rst)
        if (rst) {copy1, copy2} <= {2{10'd500}};
        else {copy1, copy2} <= won ? {2{10'd500}} : {out1, out2};
    assign {p1_credit, p2_credit} = {copy1, copy2};
    wire [9:0] in1 = copy1, in2 = copy2;
`elsif LATE_CREDIT
    // Right, but shown two cycles late.
    reg [19:0] late, later;
    always @(posedge clk or posedge rst)
        if (rst) {late, later} <= {4{10'd500}};
        else {late, later} <= {out1, out2, late};
    assign {p1_credit, p2_credit} = later;
    wire [9:0] in1 = won ? 500 : out1, in2 = won ? 500 : out2;
`else
    assign p1_credit = out1;
`ifndef UNDRIVEN_CREDIT
    assign p2_credit = out2;
`endif
    wire [9:0] in1 = won ? 500 : out1, in2 = won ? 500 : out2;
`endif

    shop shop_p1 (clk, rst, buy_valid_p1 && open, buy_code_p1, in1, p1_discount_mult,
        Price0, Price1, Price2, Price3, Price4,
        purchase_success_p1, err_invalid_action_p1, err_credit_p1, err_out_of_stock_p1, out1, );
    shop shop_p2 (clk, rst, buy_valid_p2 && open, buy_code_p2, in2, p2_discount_mult,
        Price0, Price1, Price2, Price3, Price4,
        purchase_success_p2, err_invalid_action_p2, err_credit_p2, err_out_of_stock_p2, out2, );

    function [1:0] walk (input [1:0] pos, input closer, input further);
        walk = closer && pos != 0 ? pos - 1 : further && pos != 2 ? pos + 1 : pos;
    endfunction

    integer spins;
    always @(posedge clk or posedge rst)
        if (rst) begin
            {phase, moves_to_win, hand1, hand2} <= {1'b1, 34'd0};
            {p1_health, p2_health, p1_pos, p2_pos} <= {2'd3, 2'd3, 2'd2, 2'd2};
            {err_no_inventory, err_wrong_distance} <= 0;
`ifndef WINNER_NOT_RESET
            winner <= 0;
`endif
        end else begin
            err_no_inventory <= playing && !spent;
            err_wrong_distance <= spent && play_action <= PUNCH && damage == 0;
            if (purchase_success_p1) hand1[3 * buy_code_p1 +: 3] <= hand1[3 * buy_code_p1 +: 3] + 1;
            if (purchase_success_p2) hand2[3 * buy_code_p2 +: 3] <= hand2[3 * buy_code_p2 +: 3] + 1;
            if (phase == SHOP && start_round) {phase, winner, moves_to_win} <= 0;
            if (spent) begin
`ifndef COUNTER_WRAPS
                if (moves_to_win != 15)
`endif
                    moves_to_win <= moves_to_win + 1;
                if (turn) begin
                    hand2[3 * play_action +: 3] <= hand[3 * play_action +: 3] - 1;
                    p2_pos <= walk(p2_pos, play_action == LEFT, play_action == RIGHT);
                    p1_health <= p1_health - damage;
                end else begin
                    hand1[3 * play_action +: 3] <= hand[3 * play_action +: 3] - 1;
                    p1_pos <= walk(p1_pos, play_action == RIGHT, play_action == LEFT);
                    p2_health <= p2_health - damage;
                end
            end
            if (won) begin
                $display("player %0d wins", turn + 1);
                {phase, hand1, hand2} <= {1'b1, 30'd0};
                {p1_health, p2_health, p1_pos, p2_pos} <= {2'd3, 2'd3, 2'd2, 2'd2};
                winner <= turn + 1;
`ifdef FINISHES_ON_WIN
                $finish;
`elsif HANGS_ON_WIN
                for (spins = 0; spins >= 0; spins = (spins + 1) % 2) $write("");
`endif
            end
        end
endmodule
