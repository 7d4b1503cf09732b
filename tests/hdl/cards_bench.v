// Drives both card designs as plain Verilog. Inputs that do not matter are left X.
module cards_bench;
    reg clk = 0, rst = 1, new_game = 0, round_valid = 0, taker, in_valid = 0;
    reg [11:0] target, start_a, start_b;
    reg [7:0] points_a;
    reg [95:0] stakes;
    reg [77:0] ranks;
    wire [15:0] total_a, total_b, reserve, counted_a, counted_b;
    wire [1:0] next_round, winner;
    wire refused, in_ready, out_valid;
    wire [113:0] paid;

    belote_scorer scorer (
        .clk(clk), .rst(rst), .new_game(new_game), .target(target), .start_a(start_a),
        .start_b(start_b), .round_valid(round_valid), .taker(taker), .points_a(points_a),
        .belote(2'd0), .capot(2'd0), .declarations_a(10'd0), .declarations_b(10'd0),
        .total_a(total_a), .total_b(total_b), .reserve(reserve), .counted_a(counted_a),
        .counted_b(counted_b), .next_round(next_round), .winner(winner), .refused(refused));
    side_pots pots (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_stakes(stakes),
        .in_folded(6'b110000), .in_ranks(ranks), .out_valid(out_valid), .out_ready(1'b0),
        .out_payouts(paid));

    task tick; begin #1 clk = 1; #1 clk = 0; end endtask
    task score;
        $display("%0d-%0d %0d %0d-%0d %0d %0d %0d", total_a, total_b, reserve, counted_a, counted_b,
                 next_round, winner, refused);
    endtask
    task payouts;
        $display("%0d%0d %0d %0d %0d %0d %0d %0d", in_ready, out_valid, paid[18:0], paid[37:19],
                 paid[56:38], paid[75:57], paid[94:76], paid[113:95]);
    endtask

    initial begin
        tick; rst = 0; tick; score; payouts;

        {new_game, target, start_a, start_b} = {1'b1, 12'd0, 12'd948, 12'd870}; tick;
        {new_game, round_valid, taker, points_a} = {3'b010, 8'd81}; tick; score;
        points_a = 112; tick; score;
        round_valid = 0;

        stakes = {16'd0, 16'd0, 16'd200, 16'd150, 16'd100, 16'd200};
        ranks = {13'd0, 13'd0, 13'd1, 13'd3, 13'd4, 13'd2};
        // A reset in the middle of a showdown leaves nothing of it behind.
        in_valid = 1; repeat (50) tick;
        rst = 1; #1 score;
        tick; score; payouts;
        rst = 0; repeat (1 + 3 * 37) tick; payouts;
    end
endmodule
