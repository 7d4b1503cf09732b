from sparring_sim import ANY, Bench, Verilog, Z


class Sram:
    def __init__(self):
        self.words, self.word, self.answering = {}, ANY, False

    def outputs(self, i):
        return dict(data=self.word if self.answering else Z)

    def tick(self, i):
        self.word = self.words.get(i.address, ANY)  # a word that was never written is unknown
        if i.write and not self.answering:
            self.words[i.address] = i.data
        self.answering = bool(i.read)


bench = Bench(Verilog("sram.v"), Sram)


def test_sram():
    bench.check()
