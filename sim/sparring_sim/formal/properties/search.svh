// Narrows the search for a trace, so that it is quick and the trace is easy to read. No proof
// sees this file.

reg [49:0] old_prices;
wire [49:0] prices = {Price0, Price1, Price2, Price3, Price4};
always @(posedge clk) old_prices <= prices;
always @* assume ($initstate || prices == old_prices);

`ifdef FIXED_PRICES
// At 20, a player can buy the whole shop, and each discount gives another cost.
always @* assume (prices == {5{10'd20}});
`endif

`ifdef SHOPPING_CLOCKS
// For game_top. The solver finds a long trace only on a timetable: both players buy for this many
// clocks, and from then on every clock of PLAY uses up a move.
reg [5:0] clock = 0;
always @(posedge clk) clock <= clock + 6'd1;

always @* begin
  assume (rst == (clock == 0));
  if (clock >= 1 && clock <= `SHOPPING_CLOCKS)
    assume (buy_valid_p1 && buy_valid_p2 && buy_code_p1 <= 4 && buy_code_p2 <= 4
            && start_round == (clock == `SHOPPING_CLOCKS));
  if (shopping) assume ({play_valid, turn, play_action} == 0);
  else assume (spends != 0 && {buy_valid_p1, buy_valid_p2, start_round} == 0);
  assume ((buy_valid_p1 || buy_code_p1 == 0) && (buy_valid_p2 || buy_code_p2 == 0));
end
`endif
