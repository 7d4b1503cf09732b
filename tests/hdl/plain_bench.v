// A testbench as people write them: no cocotb, ports by position, inputs set where declared.
module plain_bench;
    reg clk = 0, rst = 1, turn = 0, play_valid = 0, buy1 = 0, buy2 = 0, start = 0;
    reg [2:0] action = 0, code1 = 0, code2 = 0;
    wire phase, no_inventory, wrong_distance;
    wire [1:0] health1, health2, pos1, pos2, winner;
    wire [9:0] credit1, credit2;
    wire [7:0] flags;

    game_top dut (clk, rst, turn, play_valid, action, buy1, buy2, code1, code2, start,
        10'd100, 10'd150, 10'd50, 10'd50, 10'd30,
        phase, health1, health2, credit1, credit2, pos1, pos2, winner,
        flags[7], flags[6], flags[5], flags[4], flags[3], flags[2], flags[1], flags[0],
        no_inventory, wrong_distance);

    task show;
        #1 $display("%b %0d/%0d %0d/%0d %0d/%0d %0d %b %b%b %0d %0d/%0d", phase, health1, health2,
            credit1, credit2, pos1, pos2, winner, flags, no_inventory, wrong_distance,
            dut.moves_to_win, dut.p1_discount_mult, dut.p2_discount_mult);
    endtask

    task tick;
        begin #1 clk = 1; #1 clk = 0; {buy1, buy2, start, play_valid} = 0; end
    endtask

    task buy (input [2:0] first, input [2:0] second);
        begin {buy1, buy2, code1, code2} = {2'b11, first, second}; tick; end
    endtask

    task play (input who, input [2:0] move);
        begin {play_valid, turn, action} = {1'b1, who, move}; tick; end
    endtask

    initial begin
        tick; rst = 0; show;
        tick; show;
        buy1 = 1; show;
        buy(3, 2); buy(3, 2); buy(1, 7); buy(1, 7); start = 1; tick; show;
        play(0, 3); play(1, 2); play(0, 3); play(1, 2); play(0, 1); show;
        play(0, 1); show;
        buy(0, 0); show;
        rst = 1; show;
        $display("%0d %0d", dut.shop_p1.credit_out, dut.shop_p2.credit_out);
    end
endmodule
