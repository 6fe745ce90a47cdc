;; Persistent maps, lazy sequences and boxed arithmetic.
(defn collatz [n] (count (take-while #(not= 1 %) (iterate #(if (even? %) (quot % 2) (inc (* 3 %))) n))))
(def lengths (into {} (map (juxt identity collatz) (range 1 150000))))
(println (apply max-key val lengths))
(println (->> (vals lengths) frequencies (sort-by (juxt (comp - val) key)) (take 3)))
(println (count (reduce (fn [words i] (update words (str "w" (mod (* i 7919) 50021)) (fnil conj []) i)) (sorted-map) (range 600000))))
